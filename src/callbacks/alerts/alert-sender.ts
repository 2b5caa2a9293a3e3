import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Leadership } from '../../platform/leadership/leadership';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { AlertChannels } from './alert-channels';
import { type AlertChannel, CHANNEL_TIMEOUT_MS, type ChannelSendResult, CLAIM_MS } from './channels/alert-channel';
import { type ClaimedMessage, NoticeQueue } from './notice-queue';

/** One channel's loop. */
interface ChannelLoop {
  channel: AlertChannel;
  loop: Loop;
  /** A try whose result could not be stored yet. */
  unrecorded?: { claim: ClaimedMessage; result: ChannelSendResult };
}

/** Sends the waiting notices while this instance leads. Each channel has its own loop, so a dead channel delays no other. */
@Injectable()
export class AlertSender implements BeforeApplicationShutdown {
  private readonly loops: ChannelLoop[];

  constructor(
    private readonly leadership: Leadership,
    loops: Loops,
    private readonly channels: AlertChannels,
    private readonly notices: NoticeQueue,
  ) {
    leadership.onTermStart(() => setImmediate(() => this.wake()));
    this.loops = channels.all.map((channel) => {
      const options = { name: `sending alerts by ${channel.name}`, everyMs: 1000 };
      const channelLoop: ChannelLoop = {
        channel,
        loop: loops.onEveryInstance(options, () => this.runOnce(channelLoop)),
      };
      return channelLoop;
    });
  }

  wake(): void {
    for (const channelLoop of this.loops) channelLoop.loop.wake();
  }

  /** Runs after the lease is handed over, which a slow channel must not delay. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.channels.close();
    await Promise.all(this.loops.map(({ loop }) => loop.idle));
  }

  private async runOnce(channelLoop: ChannelLoop): Promise<void> {
    await this.recordResult(channelLoop);
    const term = this.leadership.currentTerm;
    if (!term?.working || this.channels.closing) return;
    const dueInMs = await this.notices.dueInMs(channelLoop.channel.name);
    if (dueInMs === null) return;
    if (dueInMs > 0) return channelLoop.loop.wakeIn(dueInMs + 1);
    const claimedAt = performance.now();
    const claim = await this.notices.claim(term, channelLoop.channel);
    // If this process stalled, the claim may run out during the request, and another instance may have sent the message.
    if (!claim || performance.now() - claimedAt > CLAIM_MS - CHANNEL_TIMEOUT_MS) return;
    channelLoop.unrecorded = { claim, result: await this.channels.send(channelLoop.channel, claim.message) };
    await this.recordResult(channelLoop);
    channelLoop.loop.wake();
  }

  private async recordResult(channelLoop: ChannelLoop): Promise<void> {
    if (channelLoop.unrecorded)
      await this.notices.recordResult(channelLoop.unrecorded.claim, channelLoop.unrecorded.result);
    channelLoop.unrecorded = undefined;
  }
}
