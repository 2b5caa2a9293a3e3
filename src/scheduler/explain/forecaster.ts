import { Injectable } from '@nestjs/common';
import { groupKeyOf } from '../../builds/search/build-filter.queries';
import type { BuildWithJob } from '../../builds/lifecycle/build-presenter';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Problem } from '../../gateway/http/problem';
import { groupNameOf } from '../../jobs/concurrency-group';
import type { Job } from '../../jobs/job.entity';
import { Clock } from '../../platform/database/clock';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { Standby } from '../../platform/leadership/standby';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import type { Lane } from '../../queue/lane';
import { LaneReader } from '../../queue/lane-reader';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { explainWait, controllerObjection } from './explain-wait';
import { WAITING_FOR_REDIS, waitingOnStandby } from './wait-explainer';
import { SlotUsageReader } from '../snapshot/slot-usage-reader';
import { type CountingForecastSource, type StartEstimate, estimateStart, timeToStart } from './estimate-start';
import { type PlacementRequest, freeSlotsOf } from '../snapshot/placement-target';
import { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { isWarm } from '../rules/workspace-affinity';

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
  private readonly archive: CountingForecastSource;

  constructor(
    private readonly fleet: FleetService,
    private readonly slotUsageReader: SlotUsageReader,
    private readonly laneReader: LaneReader,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly records: JobStatsService,
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
    private readonly clock: Clock,
  ) {
    this.archive = {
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
    return this.withBacklog(build.tenant, async (scene) => {
      const lane = scene.laneIndex.get(build.lane);
      const demand = scene.requestFor(
        lane ?? (await this.laneReader.laneOf(build)),
        await this.records.get(build.jobId),
      );
      const standing = this.standingOf(demand, scene);
      return { ...standing, ...(await estimateStart(build.id, demand, standing.waiting, scene, this.archive)) };
    });
  }

  /** For a build of the job that is submitted now, with nothing of its own. */
  async diagnoseJob(job: Job): Promise<WaitDiagnosis> {
    const scene = await this.snapshot();
    const lane = await this.laneReader.laneOfNextBuild(job, 0, new Date(scene.now));
    const priority = scene.config.defaultPriorityOf(job.tenant, lane.version);
    return this.standingOf(
      scene.requestFor({ ...lane, priority, group: usualGroupOf(lane) }, await this.records.get(job.id)),
      scene,
    );
  }

  /** The milliseconds until that many builds, of the tenant or of any, have left the queue. Null if it can't be told. */
  timeToStart(builds: number, tenant: string | null): Promise<number | null> {
    return this.withBacklog('', async (scene) =>
      this.redis.ready ? timeToStart(builds, tenant, scene, this.archive) : null,
    );
  }

  /** The fleet as it stands, without what waits. */
  async snapshot(): Promise<FleetSnapshot> {
    const [rules, controllers, open, past, prospects] = await Promise.all([
      this.schedulingConfigService.current(),
      this.fleet.all(),
      this.slotUsageReader.running(),
      this.slotUsageReader.past(),
      this.fleet.nursery.potentialControllers(),
    ]);
    return new FleetSnapshot(this.clock.now().getTime(), rules, controllers, open, past).withProspects(prospects);
  }

  private withBacklog<T>(asker: string, work: (scene: FleetSnapshot) => Promise<T>): Promise<T> {
    return this.turns.run(asker, async () => {
      // In this order, a build that starts in between is missing from neither.
      const lanes = await this.laneReader.read();
      const scene = await this.snapshot();
      return work(scene.withBacklog(lanes));
    });
  }

  private standingOf(demand: PlacementRequest, scene: FleetSnapshot): WaitDiagnosis {
    return {
      waiting:
        waitingOnStandby(this.standby) ?? explainWait(demand, scene) ?? (this.redis.ready ? null : WAITING_FOR_REDIS),
      controllers: scene.targets.map((seat) => ({
        controller: seat.controller.name,
        objection: controllerObjection(seat, demand, scene),
        freeSlots: Math.max(0, freeSlotsOf(seat)),
        warm: isWarm(seat, demand),
      })),
    };
  }
}
