import type { Outbound } from '../../../platform/network/outbound';
import type { AlertMessage } from '../alert-message';
import type { ChannelName } from '../alerts.dto';

export const CHANNEL_TIMEOUT_MS = 10_000;
/** Another instance sends a claimed message again after this. */
export const CLAIM_MS = CHANNEL_TIMEOUT_MS + 5000;

/** Up to `burst` messages leave as they come, and after that there is one message in `everyMs`. */
export interface ChannelPace {
  burst: number;
  everyMs: number;
}

/** At most 18 in any minute. DingTalk and WeCom allow 20, which leaves room for a test. */
export const PACE_FOR_PEOPLE: ChannelPace = { burst: 6, everyMs: 5000 };

/** What one try to send needs from its caller. */
export interface Sending {
  outbound: Outbound;
  signal: AbortSignal;
}

export interface ChannelSendResult {
  ok: boolean;
  /** With `ok`, this names a part that failed, such as one recipient. */
  error: string | null;
  /** The receiver understood, and is likely to say no again. */
  refused?: boolean;
  /** For how long the receiver wants to be left alone. */
  pauseMs?: number;
}

export const ACCEPTED: ChannelSendResult = { ok: true, error: null };

/** A way to reach administrators, such as e-mail or a chat. */
export interface AlertChannel {
  name: ChannelName;
  pace: ChannelPace;
  /** These are hidden in errors, in case a receiver's answer repeats them. */
  secrets: string[];
  /** May throw, which counts as a temporary failure. */
  send(message: AlertMessage, now: Date, sending: Sending): Promise<ChannelSendResult>;
}
