import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Leadership } from '../../platform/leadership/leadership';
import { Standby } from '../../platform/leadership/standby';
import { Background } from '../../platform/loops/background';
import { Loops } from '../../platform/loops/loops';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { durationText, quoted } from '../../platform/text/words';
import { AlertChannels } from './alert-channels';
import type { AlertText } from './alert-condition';
import { AlertRecorder } from './alert-recorder';
import { AlertSender } from './alert-sender';
import { AlertSettings } from './alert-settings';
import type { ChannelName } from './alerts.dto';
import type { AlertChannel } from './channels/alert-channel';
import { noticeStatusAfterTry } from './channels/channel-pacing';
import { type DatabaseOutage, SharedOutageState } from './shared-outage-state';

/** An instance counts as the last leader if it led this shortly before the outage, as a frozen database is noticed late. */
const LAST_LEADER_WITHIN_MS = 2000;
/** After Redis returns, the last leader gets this long to record there what it sent meanwhile. */
const HEAD_START_MS = 2000;

const diskFullText = (witness: string) => ({
  kind: 'database.full',
  title: "The database's disk is full",
  detail: `The instance on ${quoted(witness)} finds that MySQL has no room left. It answers submissions with 503, and builds may wait. Accepted builds are kept, and running ones go on in Jenkins.`,
  action:
    "Make room on the database's disk, or enlarge it. Start MySQL again if it has stopped. The scheduler recovers without a restart.",
});

const unavailableText = (witness: string) => ({
  kind: 'database.away',
  title: 'The database is away',
  detail: `The instance on ${quoted(witness)} gets no answer from MySQL. Until it does, it answers submissions with 503 and starts no build. Accepted builds are kept, and running ones go on in Jenkins.`,
  action: 'Bring MySQL back, or mend the way to it. The scheduler recovers without a restart.',
});

const textOf = (outage: DatabaseOutage): AlertText & { kind: string } =>
  (outage.diskFull ? diskFullText : unavailableText)(outage.witness);

/** Who may send the alert: whoever wins a claim in Redis or, without Redis, the instance that led last. */
export function senderRole({ ledLast, redisUpMs }: { ledLast: boolean; redisUpMs: number | null }) {
  if (redisUpMs === null) return ledLast ? 'alone' : 'silent';
  return ledLast || redisUpMs >= HEAD_START_MS ? 'contender' : 'silent';
}

/**
 * Alerts when the database is unavailable or its disk is full. Such an alert can't be stored first, so any instance may send
 * it from memory. It is stored, with its all-clear, once the database is back.
 */
@Injectable()
export class DatabaseOutageAlerter implements BeforeApplicationShutdown {
  private outage?: DatabaseOutage;
  private readonly notified = new Set<ChannelName>();
  private readonly retries = new Map<ChannelName, { tries: number; dueAt: number }>();
  private readonly underWay = new Map<ChannelName, Promise<void>>();
  private ledAt = -Infinity;
  private redisMissedAt = -Infinity;

  constructor(
    private readonly background: Background,
    private readonly leadership: Leadership,
    loops: Loops,
    database: Database,
    standby: Standby,
    redis: RedisConnection,
    private readonly sharedState: SharedOutageState,
    private readonly channels: AlertChannels,
    private readonly recorder: AlertRecorder,
    private readonly sender: AlertSender,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    leadership.onTermStart(() => (this.ledAt = clock.now().getTime()));
    loops.onEveryInstance({ name: 'watching the database', everyMs: 400 }, async () => {
      const now = clock.now().getTime();
      if (leadership.leading) this.ledAt = now;
      if (!redis.ready) this.redisMissedAt = now;
      const { fullSince } = database.disk;
      const since = fullSince ?? database.unavailableSince;
      if (!standby.active) await (since ? this.duringOutage(since, fullSince !== null) : this.afterOutage());
    });
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.channels.close();
    await Promise.all(this.underWay.values());
  }

  private async duringOutage(since: Date, isFull: boolean): Promise<void> {
    if (!this.outage && this.clock.msSince(since) < this.settings.env.JSCHED_ALERT_STORE_AFTER_MS) return;
    const ledLast = since.getTime() - this.ledAt < LAST_LEADER_WITHIN_MS;
    const mine = this.outage ?? {
      id: randomUUID(),
      since: since.getTime(),
      diskFull: isFull,
      witness: hostname(),
      told: [],
    };
    const shared = await this.sharedState.share({ ...mine, told: [...this.notified] }).catch(() => null);
    const role = senderRole({ ledLast, redisUpMs: shared && this.clock.now().getTime() - this.redisMissedAt });
    if (role === 'silent' || this.channels.closing) return;

    const outage = (this.outage = shared ?? mine);
    for (const name of outage.told) this.notified.add(name);
    for (const channel of this.channels.all) {
      const { name } = channel;
      if (this.notified.has(name) || this.underWay.has(name)) continue;
      if (performance.now() < (this.retries.get(name)?.dueAt ?? 0)) continue;
      const work = this.background.run('sending an alert', () => this.notify(outage, channel, role === 'alone'));
      this.underWay.set(name, work);
      void work.then(() => this.underWay.delete(name));
    }
  }

  private async notify(outage: DatabaseOutage, channel: AlertChannel, alone: boolean): Promise<void> {
    const { name } = channel;
    if (!alone && !(await this.sharedState.claim(outage, name).catch(() => false))) return;
    const entry = { alertId: null, type: 'alert', ...textOf(outage), at: new Date(outage.since) } as const;
    const outcome = await this.channels.send(channel, { id: `msg_${outage.id}`, entries: [entry] });
    const tries = (this.retries.get(name)?.tries ?? 0) + 1;
    // Nothing waits behind this message, so a refusal is no reason to give it up.
    const { pauseMs } = noticeStatusAfterTry({ ...outcome, refused: false }, tries);
    if (outcome.ok) this.notified.add(name);
    else this.retries.set(name, { tries, dueAt: performance.now() + pauseMs });
    const noted = outcome.ok
      ? this.sharedState.markNotified(outage, name)
      : this.sharedState.pause(outage, name, pauseMs);
    // If Redis is unavailable, the next `share` makes up for this.
    await noted.catch(() => undefined);
  }

  /** Stores an outage that is over. The leader always checks for one, in case every instance that saw the outage has been stopped since. */
  private async afterOutage(): Promise<void> {
    if (this.underWay.size > 0 || (!this.outage && !this.leadership.leading)) return;
    const shared = await this.sharedState.read().catch(() => null);
    const outage = shared?.outage ?? this.outage;
    if (!outage || shared?.lasts) return;
    await this.recorder.recordPastAlert({
      subject: outage.id,
      name: 'MySQL',
      ...textOf(outage),
      openedAt: new Date(outage.since),
      notified: [...outage.told, ...this.notified],
      allClear: {
        title: outage.diskFull ? 'The database refuses no more writes' : 'The database is back',
        detail: `It was ${outage.diskFull ? 'full' : 'away'} for ${durationText(this.clock.now().getTime() - outage.since)}. Builds are accepted and started again, and those that ended meanwhile are being recorded.`,
      },
    });
    this.outage = undefined;
    this.notified.clear();
    this.retries.clear();
    this.sender.wake();
    if (shared?.outage) await this.sharedState.remove().catch(() => undefined);
  }
}
