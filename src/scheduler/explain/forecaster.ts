import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { BuildWithJob } from '../../builds/lifecycle/build-presenter';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { groupKeyOf } from '../../builds/search/build-filter.queries';
import { Problem } from '../../gateway/http/problem';
import { groupNameOf } from '../../jobs/concurrency-group';
import type { Job } from '../../jobs/job.entity';
import { Standby } from '../../platform/leadership/standby';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import type { Lane } from '../../queue/lane';
import { LaneReader } from '../../queue/lane-reader';
import { isWarm } from '../rules/workspace-affinity';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { FleetSnapshotReader } from '../snapshot/fleet-snapshot-reader';
import { freeSlotsOf, type PlacementRequest } from '../snapshot/placement-target';
import { type CountingForecastSource, estimateStart, type StartEstimate, timeToStart } from './estimate-start';
import { controllerObjection, explainWait } from './explain-wait';
import { WAITING_FOR_REDIS, waitingOnStandby } from './wait-explainer';

const BUDGET_MS = 500;

export interface ControllerFit {
  controller: string;
  /** Null if it would take the build. */
  objection: Waiting | null;
  freeSlots: number;
  warm: boolean;
}

export interface WaitDiagnosis {
  waiting: Waiting | null;
  controllers: ControllerFit[];
}

/** Null too where the group depends on a value that has no default. */
function usualGroupOf({ tenant, version }: Lane): Lane['group'] {
  try {
    const name = groupNameOf(version, {});
    return name ? { name, key: groupKeyOf(tenant, name) } : null;
  } catch (error) {
    if (error instanceof Problem) return null;
    throw error;
  }
}

/** Answers, on any instance, where a build could go and when it will start. */
@Injectable()
export class Forecaster {
  /** A tenant's forecasts take turns, so that many questions at once slow only each other. */
  private readonly turns = new KeyedMutex();
  private readonly source: CountingForecastSource;

  constructor(
    private readonly snapshots: FleetSnapshotReader,
    private readonly laneReader: LaneReader,
    private readonly records: JobStatsService,
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
  ) {
    this.source = {
      budgetMs: BUDGET_MS,
      oldestBuilds: ({ key }, count, afterId) => laneReader.oldestBuilds(key, [true, false], count, afterId),
      countQueued: (some, beforeId) =>
        laneReader.countQueued(
          some.map(({ key }) => key),
          beforeId,
        ),
      statsOf: (jobId) => records.get(jobId),
    };
  }

  diagnoseBuild(build: BuildWithJob): Promise<WaitDiagnosis & StartEstimate> {
    return this.withBacklog(build.tenant, async (snapshot) => {
      const lane = snapshot.laneIndex.get(build.lane);
      const request = snapshot.requestFor(
        lane ?? (await this.laneReader.laneOf(build)),
        await this.records.get(build.jobId),
      );
      const standing = this.standingOf(request, snapshot);
      return { ...standing, ...(await estimateStart(build.id, request, standing.waiting, snapshot, this.source)) };
    });
  }

  /** For a build of the job that is submitted now, with nothing of its own. */
  async diagnoseJob(job: Job): Promise<WaitDiagnosis> {
    const snapshot = await this.snapshots.read();
    const lane = await this.laneReader.laneOfNextBuild(job, 0, new Date(snapshot.now));
    const priority = snapshot.config.defaultPriorityOf(job.tenant, lane.version);
    return this.standingOf(
      snapshot.requestFor({ ...lane, priority, group: usualGroupOf(lane) }, await this.records.get(job.id)),
      snapshot,
    );
  }

  /** The milliseconds until that many builds, of the tenant or of any, have left the queue. Null if it can't be told. */
  timeToStart(builds: number, tenant: string | null): Promise<number | null> {
    return this.withBacklog('', async (snapshot) =>
      this.redis.ready ? timeToStart(builds, tenant, snapshot, this.source) : null,
    );
  }

  // OLD: use FleetSnapshotReader.read
  snapshot(): Promise<FleetSnapshot> {
    return this.snapshots.read();
  }

  private withBacklog<T>(asker: string, work: (snapshot: FleetSnapshot) => Promise<T>): Promise<T> {
    return this.turns.run(asker, async () => {
      // In this order, a build that starts in between is missing from neither.
      const lanes = await this.laneReader.read();
      const snapshot = await this.snapshots.read();
      return work(snapshot.withBacklog(lanes));
    });
  }

  private standingOf(request: PlacementRequest, snapshot: FleetSnapshot): WaitDiagnosis {
    return {
      waiting:
        waitingOnStandby(this.standby) ??
        explainWait(request, snapshot) ??
        (this.redis.ready ? null : WAITING_FOR_REDIS),
      controllers: snapshot.targets.map((target) => ({
        controller: target.controller.name,
        objection: controllerObjection(target, request, snapshot),
        freeSlots: Math.max(0, freeSlotsOf(target)),
        warm: isWarm(target, request),
      })),
    };
  }
}
