import { Injectable } from '@nestjs/common';
import { groupKeyOf } from '../builds/build-filter';
import type { StoredBuild } from '../builds/build-views';
import type { Waiting } from '../builds/builds.dto';
import { TrackRecords } from '../builds/track-records';
import { Fleet } from '../fleet/fleet';
import { Problem } from '../gateway/http/problem';
import { groupNameOf } from '../jobs/group-name';
import type { Job } from '../jobs/job.entities';
import { Clock } from '../platform/database/clock';
import { RedisConnection } from '../platform/redis/redis-connection';
import { Standby } from '../platform/leadership/standby';
import { KeyedMutex } from '../platform/util/keyed-mutex';
import type { Lane } from '../queue/lane';
import { Lanes } from '../queue/lanes';
import { Rulebook } from '../queue/rulebook';
import { explainWait, verdictOf } from './explain';
import { REDIS_AWAY, standingBy } from './explainer';
import { Occupancy } from './occupancy';
import { type CountingArchive, type Outlook, outlookOf, timeToStart } from './outlook';
import { type Demand, freeSlotsOf } from './placement';
import { Scene } from './scene';
import { isWarm } from './warmth';

const BUDGET_MS = 500;

export interface Verdict {
  controller: string;
  /** Null if it would take the build. */
  objection: Waiting | null;
  freeSlots: number;
  warm: boolean;
}

export interface Standing {
  waiting: Waiting | null;
  controllers: Verdict[];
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
  private readonly archive: CountingArchive;

  constructor(
    private readonly fleet: Fleet,
    private readonly occupancy: Occupancy,
    private readonly lanes: Lanes,
    private readonly rulebook: Rulebook,
    private readonly records: TrackRecords,
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
    private readonly clock: Clock,
  ) {
    this.archive = {
      budgetMs: BUDGET_MS,
      waiters: ({ key }, count, afterId) => lanes.waiters(key, [true, false], count, afterId),
      count: (some, beforeId) =>
        lanes.count(
          some.map(({ key }) => key),
          beforeId,
        ),
      recordOf: (jobId) => records.of(jobId),
    };
  }

  ofBuild(build: StoredBuild): Promise<Standing & Outlook> {
    return this.withBacklog(build.tenant, async (scene) => {
      const lane = scene.lineup.get(build.lane);
      const demand = scene.demandOf(lane ?? (await this.lanes.of(build)), await this.records.of(build.jobId));
      const standing = this.standingOf(demand, scene);
      return { ...standing, ...(await outlookOf(build.id, demand, standing.waiting, scene, this.archive)) };
    });
  }

  /** For a build of the job that is submitted now, with nothing of its own. */
  async ofJob(job: Job): Promise<Standing> {
    const scene = await this.scene();
    const lane = await this.lanes.next(job, 0, new Date(scene.now));
    const priority = scene.rules.priorityOf(job.tenant, lane.version);
    return this.standingOf(
      scene.demandOf({ ...lane, priority, group: usualGroupOf(lane) }, await this.records.of(job.id)),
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
  async scene(): Promise<Scene> {
    const [rules, controllers, open, past, prospects] = await Promise.all([
      this.rulebook.current(),
      this.fleet.all(),
      this.occupancy.open(),
      this.occupancy.past(),
      this.fleet.nursery.prospects(),
    ]);
    return new Scene(this.clock.now().getTime(), rules, controllers, open, past).expecting(prospects);
  }

  private withBacklog<T>(asker: string, work: (scene: Scene) => Promise<T>): Promise<T> {
    return this.turns.run(asker, async () => {
      // In this order, a build that starts in between is missing from neither.
      const lanes = await this.lanes.read();
      const scene = await this.scene();
      return work(scene.queue(lanes));
    });
  }

  private standingOf(demand: Demand, scene: Scene): Standing {
    return {
      waiting: standingBy(this.standby) ?? explainWait(demand, scene) ?? (this.redis.ready ? null : REDIS_AWAY),
      controllers: scene.seats.map((seat) => ({
        controller: seat.controller.name,
        objection: verdictOf(seat, demand, scene),
        freeSlots: Math.max(0, freeSlotsOf(seat)),
        warm: isWarm(seat, demand),
      })),
    };
  }
}
