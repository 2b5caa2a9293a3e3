import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { groupKeyOf } from '../../builds/search/build-filter.queries';
import { Problem } from '../../gateway/http/problem';
import { groupNameOf } from '../../jobs/concurrency-group';
import type { Job } from '../../jobs/job.entity';
import { Standby } from '../../platform/leadership/standby';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import type { Lane } from '../../queue/lane';
import { HOT_OR_SPILLED, LaneReader } from '../../queue/lane-reader';
import { RelatedJobsReader } from '../related-jobs/related-jobs-reader';
import { isWarm } from '../rules/workspace-affinity';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { FleetSnapshotReader } from '../snapshot/fleet-snapshot-reader';
import type { PlacementRequest } from '../snapshot/placement-request';
import { freeSlotsOf } from '../snapshot/placement-target';
import { type CountingForecastSource, estimateStart, type StartEstimate, timeToStart } from './estimate-start';
import { controllerObjection, explainWait } from './explain-wait';
import { WAITING_FOR_REDIS, waitingOnStandby } from './wait-explainer';

const BUDGET_MS = 500;

export interface ControllerFit {
  controller: string;
  /** Null if the controller would take the build. */
  objection: Waiting | null;
  freeSlots: number;
  warm: boolean;
}

export interface WaitDiagnosis {
  waiting: Waiting | null;
  controllers: ControllerFit[];
}

/**
 * The concurrency group of a build with default parameters. Null if it has none, or if the group depends on a parameter
 * without a default.
 */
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
  /** A tenant's forecasts run one at a time, so that many requests at once slow only each other. */
  private readonly mutex = new KeyedMutex();
  private readonly source: CountingForecastSource;

  constructor(
    private readonly snapshots: FleetSnapshotReader,
    private readonly laneReader: LaneReader,
    private readonly relatedJobs: RelatedJobsReader,
    private readonly jobStats: JobStatsService,
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
  ) {
    this.source = {
      budgetMs: BUDGET_MS,
      oldestBuilds: ({ key }, count, afterId) => laneReader.oldestBuilds(key, HOT_OR_SPILLED, count, afterId),
      countQueued: (some, beforeId) =>
        laneReader.countQueued(
          some.map(({ key }) => key),
          beforeId,
        ),
      statsOf: (jobId) => jobStats.get(jobId),
    };
  }

  diagnoseBuild(build: BuildWithJob): Promise<WaitDiagnosis & StartEstimate> {
    return this.withBacklog(build.tenant, async (snapshot) => {
      const lane = snapshot.laneIndex.get(build.lane);
      const request = snapshot.requestFor(
        lane ?? (await this.laneReader.laneOf(build)),
        await this.jobStats.get(build.jobId),
      );
      const diagnosis = this.diagnose(request, snapshot);
      return { ...diagnosis, ...(await estimateStart(build.id, request, diagnosis.waiting, snapshot, this.source)) };
    });
  }

  /** For a build of the job that would be submitted now, with no parameters or requirements of its own. */
  async diagnoseJob(job: Job): Promise<WaitDiagnosis> {
    const snapshot = await this.snapshots.read();
    const lane = await this.laneReader.laneOfNextBuild(job, 0, new Date(snapshot.now));
    snapshot.withRelations(await this.relatedJobs.read(snapshot.laneIndex, lane));
    const priority = snapshot.config.defaultPriorityOf(job.tenant, lane.version);
    return this.diagnose(
      snapshot.requestFor({ ...lane, priority, group: usualGroupOf(lane) }, await this.jobStats.get(job.id)),
      snapshot,
    );
  }

  /** The milliseconds until that many builds, of the tenant or of any, have left the queue. Null if it can't be told. */
  timeToStart(builds: number, tenant: string | null): Promise<number | null> {
    return this.withBacklog('', async (snapshot) =>
      this.redis.ready ? timeToStart(builds, tenant, snapshot, this.source) : null,
    );
  }

  private withBacklog<T>(asker: string, work: (snapshot: FleetSnapshot) => Promise<T>): Promise<T> {
    return this.mutex.run(asker, async () => {
      // Read in this order, a build that starts in between is seen at least once.
      const lanes = await this.laneReader.read();
      const snapshot = (await this.snapshots.read()).withBacklog(lanes);
      return work(snapshot.withRelations(await this.relatedJobs.read(snapshot.laneIndex)));
    });
  }

  private diagnose(request: PlacementRequest, snapshot: FleetSnapshot): WaitDiagnosis {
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
