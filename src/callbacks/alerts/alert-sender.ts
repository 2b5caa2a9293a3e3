import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Leadership } from '../../platform/leadership/leadership';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { AlertChannels } from './alert-channels';
import { type AlertChannel, CHANNEL_TIMEOUT_MS, type ChannelSendResult, CLAIM_MS } from './channels/alert-channel';
import { type ClaimedMessage, NoticeQueue } from './notice-queue';

/** One channel's loop. */
interface ChannelLoop {
  channel: AlertChannel;
  loop: Loop;
  /** A try whose outcome the database has yet to take. */
  unsettled?: { claim: ClaimedMessage; outcome: ChannelSendResult };
}

/** Sends the waiting notices while this instance leads. Each channel has its own loop, so a dead one delays no other. */
@Injectable()
export class AlertSender implements BeforeApplicationShutdown {
  private readonly currentTerm: () => Term | undefined;
  private readonly lines: ChannelLoop[];

  constructor(
    leadership: Leadership,
    loops: Loops,
    private readonly alertChannels: AlertChannels,
    private readonly noticeQueue: NoticeQueue,
  ) {
    this.currentTerm = leadership.perTerm((term) => {
      setImmediate(() => this.wake());
      return term;
    });
    this.lines = alertChannels.all.map((channel) => {
      const options = { name: `sending alerts by ${channel.name}`, everyMs: 1000 };
      const line: ChannelLoop = { channel, loop: loops.onEveryInstance(options, () => this.runOnce(line)) };
      return line;
    });
  }

  wake(): void {
    for (const line of this.lines) line.loop.wake();
  }

  /** Runs after the lease is handed over, which a slow channel must not delay. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.alertChannels.close();
    await Promise.all(this.lines.map(({ loop }) => loop.idle));
  }

  private async runOnce(line: ChannelLoop): Promise<void> {
    await this.settle(line);
    const term = this.currentTerm();
    if (!term?.working || this.alertChannels.closing) return;
    const dueInMs = await this.noticeQueue.dueInMs(line.channel.name);
    if (dueInMs === null) return;
    if (dueInMs > 0) return line.loop.wakeIn(dueInMs + 1);
    const claimedAt = performance.now();
    const claim = await this.noticeQueue.claim(term, line.channel);
    // After a long pause another instance may have sent it.
    if (!claim || performance.now() - claimedAt > CLAIM_MS - CHANNEL_TIMEOUT_MS) return;
    line.unsettled = { claim, outcome: await this.alertChannels.send(line.channel, claim.message) };
    await this.settle(line);
    line.loop.wake();
  }

  private async settle(line: ChannelLoop): Promise<void> {
    if (line.unsettled) await this.noticeQueue.recordResult(line.unsettled.claim, line.unsettled.outcome);
    line.unsettled = undefined;
  }
}
