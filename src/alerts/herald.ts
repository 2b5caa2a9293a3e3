import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Leadership } from '../platform/leadership/leadership';
import type { Loop } from '../platform/loops/loop';
import { Loops } from '../platform/loops/loops';
import type { Term } from '../platform/leadership/term';
import { Channels } from './channels';
import { type Channel, CLAIM_MS, type Outcome, SEND_TIMEOUT_MS } from './channels/channel';
import { type Claim, Notices } from './notices';

/** One channel's loop. */
interface Line {
  channel: Channel;
  loop: Loop;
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
    loops: Loops,
    private readonly channels: Channels,
    private readonly notices: Notices,
  ) {
    this.currentTerm = leadership.perTerm((term) => {
      setImmediate(() => this.nudge());
      return term;
    });
    this.lines = channels.all.map((channel) => {
      const options = { name: `sending alerts by ${channel.name}`, everyMs: 1000 };
      const line: Line = { channel, loop: loops.onEveryInstance(options, () => this.runOnce(line)) };
      return line;
    });
  }

  nudge(): void {
    for (const line of this.lines) line.loop.wake();
  }

  /** Runs after the lease is handed over, which a slow channel must not delay. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.channels.close();
    await Promise.all(this.lines.map(({ loop }) => loop.idle));
  }

  private async runOnce(line: Line): Promise<void> {
    await this.settle(line);
    const term = this.currentTerm();
    if (!term?.working || this.channels.closing) return;
    const dueInMs = await this.notices.dueInMs(line.channel.name);
    if (dueInMs === null) return;
    if (dueInMs > 0) return line.loop.wakeIn(dueInMs + 1);
    const claimedAt = performance.now();
    const claim = await this.notices.claim(term, line.channel);
    // After a long pause another instance may have sent it.
    if (!claim || performance.now() - claimedAt > CLAIM_MS - SEND_TIMEOUT_MS) return;
    line.unsettled = { claim, outcome: await this.channels.send(line.channel, claim.message) };
    await this.settle(line);
    line.loop.wake();
  }

  private async settle(line: Line): Promise<void> {
    if (line.unsettled) await this.notices.settle(line.unsettled.claim, line.unsettled.outcome);
    line.unsettled = undefined;
  }
}
