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
import { noticeStatusAfterTry } from './channel-pacing';
import type { AlertChannel } from './channels/alert-channel';
import { type DatabaseOutage, SharedOutageState } from './shared-outage-state';

/** A frozen database is noticed a moment after the lease may have run out. */
const LED_LATELY_MS = 2000;
/** After Redis returns, the last leader gets this long to say what it sent meanwhile. */
const HEAD_START_MS = 2000;

const diskFull = (witness: string) => ({
  kind: 'database.full',
  title: "The database's disk is full",
  detail: `The instance on ${quoted(witness)} finds that MySQL has no room left. It answers submissions with 503, and builds may wait. Accepted builds are kept, and running ones go on in Jenkins.`,
  action:
    "Make room on the database's disk, or enlarge it. Start MySQL again if it has stopped. The scheduler recovers without a restart.",
});

const away = (witness: string) => ({
  kind: 'database.away',
  title: 'The database is away',
  detail: `The instance on ${quoted(witness)} gets no answer from MySQL. Until it does, it answers submissions with 503 and starts no build. Accepted builds are kept, and running ones go on in Jenkins.`,
  action: 'Bring MySQL back, or mend the way to it. The scheduler recovers without a restart.',
});

const wordsOn = (outage: DatabaseOutage): AlertText & { kind: string } =>
  (outage.diskFull ? diskFull : away)(outage.witness);

/** Who may send the alert: whoever wins a claim in Redis or, without Redis, the instance that led last. */
export function senderRole({ ledLast, redisUpMs }: { ledLast: boolean; redisUpMs: number | null }) {
  if (redisUpMs === null) return ledLast ? 'alone' : 'silent';
  return ledLast || redisUpMs >= HEAD_START_MS ? 'contender' : 'silent';
}

/**
 * The alerts that can't go through the database. Each is sent from memory on any instance, and stored, with its
 * all-clear, once the database is back.
 */
@Injectable()
export class DatabaseOutageAlerter implements BeforeApplicationShutdown {
  private outage?: DatabaseOutage;
  private readonly told = new Set<ChannelName>();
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
    private readonly board: SharedOutageState,
    private readonly alertChannels: AlertChannels,
    private readonly store: AlertRecorder,
    private readonly alertSender: AlertSender,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    leadership.perTerm(() => (this.ledAt = clock.now().getTime()));
    loops.onEveryInstance({ name: 'watching the database', everyMs: 400 }, async () => {
      const now = clock.now().getTime();
      if (leadership.leading) this.ledAt = now;
      if (!redis.ready) this.redisMissedAt = now;
      const { fullSince } = database.disk;
      const since = fullSince ?? database.unavailableSince;
      if (!standby.active) await (since ? this.whileAway(since, fullSince !== null) : this.whileThere());
    });
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.alertChannels.close();
    await Promise.all(this.underWay.values());
  }

  private async whileAway(since: Date, isFull: boolean): Promise<void> {
    if (!this.outage && this.clock.msSince(since) < this.settings.env.JSCHED_ALERT_STORE_AFTER_MS) return;
    const ledLast = since.getTime() - this.ledAt < LED_LATELY_MS;
    const mine = this.outage ?? {
      id: randomUUID(),
      since: since.getTime(),
      diskFull: isFull,
      witness: hostname(),
      told: [],
    };
    const shared = await this.board.share({ ...mine, told: [...this.told] }).catch(() => null);
    const role = senderRole({ ledLast, redisUpMs: shared && this.clock.now().getTime() - this.redisMissedAt });
    if (role === 'silent' || this.alertChannels.closing) return;

    const outage = (this.outage = shared ?? mine);
    for (const name of outage.told) this.told.add(name);
    for (const channel of this.alertChannels.all) {
      const { name } = channel;
      if (this.told.has(name) || this.underWay.has(name)) continue;
      if (performance.now() < (this.retries.get(name)?.dueAt ?? 0)) continue;
      const work = this.background.run('sending an alert', () => this.tell(outage, channel, role === 'alone'));
      this.underWay.set(name, work);
      void work.then(() => this.underWay.delete(name));
    }
  }

  private async tell(outage: DatabaseOutage, channel: AlertChannel, alone: boolean): Promise<void> {
    const { name } = channel;
    if (!alone && !(await this.board.claim(outage, name).catch(() => false))) return;
    const entry = { alertId: null, type: 'alert', ...wordsOn(outage), at: new Date(outage.since) } as const;
    const outcome = await this.alertChannels.send(channel, { id: `msg_${outage.id}`, entries: [entry] });
    const tries = (this.retries.get(name)?.tries ?? 0) + 1;
    // Nothing waits behind this message, so a refusal is no reason to give it up.
    const { pauseMs } = noticeStatusAfterTry({ ...outcome, refused: false }, tries);
    if (outcome.ok) this.told.add(name);
    else this.retries.set(name, { tries, dueAt: performance.now() + pauseMs });
    const noted = outcome.ok ? this.board.markNotified(outage, name) : this.board.pause(outage, name, pauseMs);
    // If Redis is away, the next `share` makes up for it.
    await noted.catch(() => undefined);
  }

  /** The leader looks too, in case every instance that saw the outage has been stopped since. */
  private async whileThere(): Promise<void> {
    if (this.underWay.size > 0 || (!this.outage && !this.leadership.leading)) return;
    const shared = await this.board.read().catch(() => null);
    const outage = shared?.outage ?? this.outage;
    if (!outage || shared?.lasts) return;
    await this.store.recordPastAlert({
      subject: outage.id,
      name: 'MySQL',
      ...wordsOn(outage),
      openedAt: new Date(outage.since),
      told: [...outage.told, ...this.told],
      allClear: {
        title: outage.diskFull ? 'The database refuses no more writes' : 'The database is back',
        detail: `It was ${outage.diskFull ? 'full' : 'away'} for ${durationText(this.clock.now().getTime() - outage.since)}. Builds are accepted and started again, and those that ended meanwhile are being recorded.`,
      },
    });
    this.outage = undefined;
    this.told.clear();
    this.retries.clear();
    this.alertSender.wake();
    if (shared?.outage) await this.board.remove().catch(() => undefined);
  }
}
