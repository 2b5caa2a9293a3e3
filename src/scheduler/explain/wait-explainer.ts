import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { EventCenter } from '../../events/event-center';
import { ControllerProvisioner } from '../../fleet/controllers/controller-provisioner';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { waitsForOtherJobs } from '../../jobs/versions/order-of-version';
import { Clock } from '../../platform/database/clock';
import { Standby } from '../../platform/leadership/standby';
import { messageOf } from '../../platform/logging/log';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { oneLine } from '../../platform/text/words';
import { TtlCache } from '../../platform/util/ttl-cache';
import { BacklogQueries } from '../../queue/backlog.queries';
import type { Lane } from '../../queue/lane';
import { HOT_OR_SPILLED, LaneReader } from '../../queue/lane-reader';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { LocksService } from '../locks/locks.service';
import { RelatedJobsReader } from '../related-jobs/related-jobs-reader';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { slotsOf } from '../snapshot/placement-request';
import type { PastSlotUsage, RunningAttempt } from '../snapshot/slot-usage';
import { SlotUsageReader } from '../snapshot/slot-usage-reader';
import { explainWait } from './explain-wait';

/** A burst of submissions, or a page of builds, shares one explanation for each lane. */
const CACHE_MS = 200;
/** A younger build with nothing in its way is most likely about to start. */
const SETTLED_MS = 1000;

export const WAITING_FOR_REDIS: Waiting = {
  reason: 'dispatch_paused',
  message: 'dispatch is paused while Redis is away',
};

export const waitingOnStandby = ({ reason }: Standby): Waiting | null =>
  reason ? { reason: 'standby', message: `the scheduler is on standby: ${reason}` } : null;

/**
 * For a build whose explanation has thrown. The dispatcher meets the same failure, logs it, and ends the build if it
 * lasts.
 */
export const waitingAfterFailure = (error: unknown): Waiting => ({
  reason: 'failing',
  message: `the scheduler can't place it, and tries again: ${oneLine(messageOf(error))}`,
});

/** Says why a queued build waits, on any instance. All builds of a lane wait for the same reason as its head. */
@Injectable()
export class WaitExplainer {
  private readonly byLane = new TtlCache<string, Waiting | null>(CACHE_MS, {
    bytesOf: (it) => it?.message.length ?? 0,
  });
  private readonly running = new TtlCache<null, RunningAttempt[]>(CACHE_MS);
  private readonly backlog = new TtlCache<null, [Lane[], PastSlotUsage[]]>(SETTLED_MS);

  constructor(
    events: EventCenter,
    private readonly fleet: FleetService,
    private readonly provisioner: ControllerProvisioner,
    private readonly backlogQueries: BacklogQueries,
    private readonly slotUsage: SlotUsageReader,
    private readonly laneReader: LaneReader,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly relatedJobs: RelatedJobsReader,
    private readonly jobStats: JobStatsService,
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
    private readonly locks: LocksService,
    private readonly clock: Clock,
  ) {
    for (const name of ['controller.changed', 'job.changed', 'rules.changed', 'pool.changed', 'locks.changed'] as const)
      events.on(name, () => this.byLane.clear());
  }

  /** Null if nothing keeps the build from starting. */
  async explain(build: BuildWithJob): Promise<Waiting | null> {
    if (this.standby.active) return waitingOnStandby(this.standby);
    const waiting = await this.byLane.get(build.lane, async () => {
      const running = await this.running.get(null, () => this.slotUsage.running());
      const snapshot = new FleetSnapshot(
        this.clock.now().getTime(),
        await this.schedulingConfig.current(),
        await this.fleet.all(),
        running,
      );
      snapshot.withPotentialControllers(await this.provisioner.potentialControllers());
      const lane = await this.withHead(await this.laneReader.laneOf(build), snapshot);
      if (lane.resources) snapshot.withStoredLocks(await this.locks.read([lane.tenant]));
      const stats = await this.jobStats.get(build.jobId);
      const found = explainWait(snapshot.requestFor(lane, stats), snapshot);
      const isEnough = found || this.clock.msSince(build.createdAt) < SETTLED_MS;
      if (isEnough && !waitsForOtherJobs(lane.version)) return found;
      // The build may be making way for another build, or blocked by one, which only the whole backlog shows.
      const [lanes, past] = await this.backlog.get(null, () =>
        Promise.all([this.laneReader.read(), this.slotUsage.past()]),
      );
      const whole = new FleetSnapshot(snapshot.now, snapshot.config, await this.fleet.all(), running, past);
      whole.withStoredLocks(snapshot.storedLocks);
      const own = lanes.find(({ key }) => key === build.lane) ?? lane;
      whole.withPotentialControllers(snapshot.potentialControllers).withBacklog(lanes);
      whole.withRelations(await this.relatedJobs.read(whole.laneIndex, own));
      return explainWait(whole.requestFor(own, stats), whole);
    });
    return waiting ?? (this.redis.ready ? null : WAITING_FOR_REDIS);
  }

  /** Reads which build is first in the lane and in its concurrency group, where that can make a difference. */
  private async withHead(lane: Lane, snapshot: FleetSnapshot): Promise<Lane> {
    const { group, key } = lane;
    if (!group && slotsOf(lane) === 1 && snapshot.policyOf(lane).affinityWait === 0) return lane;
    if (group) {
      const firstId = await this.backlogQueries.firstInGroup(group.key);
      snapshot.laneIndex.groups.set(group.key, { firstId: firstId ?? Infinity, topPriority: lane.priority });
    }
    const [head = lane.head] = await this.laneReader.oldestBuilds(key, HOT_OR_SPILLED, 1);
    return { ...lane, head };
  }
}
