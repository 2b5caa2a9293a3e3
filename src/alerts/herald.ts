import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Background } from '../platform/background';
import { Leadership } from '../platform/leadership';
import type { Term } from '../platform/term';
import { Channels } from './channels';
import { type Channel, CLAIM_MS, type Outcome, SEND_TIMEOUT_MS } from './channels/channel';
import { type Claim, Notices } from './notices';

const SWEEP_MS = 1000;

/** One channel's loop. */
interface Line {
  channel: Channel;
  nudge: () => void;
  run?: Promise<void>;
  timer?: NodeJS.Timeout;
  /** A try whose outcome the database has yet to take. */
  unsettled?: { claim: Claim; outcome: Outcome };
}

/** Sends the waiting notices while this instance leads. Each channel has its own loop, so a dead one delays no other. */
@Injectable()
export class Herald implements BeforeApplicationShutdown {
  private readonly currentTerm: () => Term | undefined;
  private readonly lines: Line[];

  constructor(
    leadership: Leadership,
    background: Background,
    private readonly channels: Channels,
    private readonly notices: Notices,
  ) {
    this.currentTerm = leadership.perTerm((term) => {
      setImmediate(() => this.nudge());
      return term;
    });
    this.lines = channels.all.map((channel) => {
      const line: Line = { channel, nudge: background.loop('sending alerts', () => (line.run = this.runOnce(line))) };
      return line;
    });
  }

  @Interval(SWEEP_MS)
  nudge(): void {
    for (const line of this.lines) line.nudge();
  }

  /** Runs after the lease is handed over, which a slow channel must not delay. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.channels.close();
    await Promise.allSettled(this.lines.flatMap(({ run }) => run ?? []));
  }

  private async runOnce(line: Line): Promise<void> {
    await this.settle(line);
    const term = this.currentTerm();
    if (!term?.working || this.channels.closing) return;
    const dueInMs = await this.notices.dueInMs(line.channel.name);
    if (dueInMs === null || dueInMs > SWEEP_MS) return;
    if (dueInMs > 0) {
      clearTimeout(line.timer);
      line.timer = setTimeout(line.nudge, dueInMs + 1).unref();
      return;
    }
    const claimedAt = performance.now();
    const claim = await this.notices.claim(term, line.channel);
    // After a long pause another instance may have sent it.
    if (!claim || performance.now() - claimedAt > CLAIM_MS - SEND_TIMEOUT_MS) return;
    line.unsettled = { claim, outcome: await this.channels.send(line.channel, claim.message) };
    await this.settle(line);
    line.nudge();
  }

  private async settle(line: Line): Promise<void> {
    if (line.unsettled) await this.notices.settle(line.unsettled.claim, line.unsettled.outcome);
    line.unsettled = undefined;
  }
}
