import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildsRepository, type HeldBuild, type ListedBuild } from '../../builds/lifecycle/builds.repository';
import { laneKeyOf } from '../../builds/lifecycle/lane-key';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { type Caller, listedTenant } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { markLatestRestoreAsFalseAlarm } from '../../platform/database/restores.repository';
import { allOf, type Transaction, TRANSACTION_BYTES } from '../../platform/database/transaction';
import { groupBy } from '../../platform/util/group-by';
import { portions } from '../../platform/util/sizes';
import type { DecidedDto, HeldChoice, HeldQuery, HeldReleaseBody } from './held.dto';
import { type HeldFilter, RestoreQueries } from './restore.queries';

const BUILDS_PER_TRANSACTION = 200;
/** A request for a job or for all builds stops after this long, and says how many remain. */
const WORK_MS = 5000;

/** Releases or cancels the `onLoss: never` builds that may have run in the time that a restore lost. An operator sees every tenant's. */
@Injectable()
export class HeldBuildsService {
  constructor(
    private readonly database: Database,
    private readonly builds: BuildsRepository,
    private readonly queries: RestoreQueries,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly clock: Clock,
  ) {}

  /** Oldest first, with one more than the limit. */
  async list(caller: Caller, { job, limit, cursor = 0 }: HeldQuery): Promise<ListedBuild[]> {
    return this.queries.heldBuilds(await this.filterFor(caller, { job }), { afterId: cursor, limit: limit + 1 });
  }

  /** A released build's origin is set to now, so that its downstream builds are not held for the same restore. */
  async release(
    caller: Caller,
    { falseAlarm, ...choice }: HeldReleaseBody,
    affectedTenants: Map<string, object>,
  ): Promise<DecidedDto> {
    checkChoice(choice);
    if (falseAlarm) await this.markFalseAlarm(caller, choice);
    return this.decide(caller, choice, affectedTenants, async (tx, { id, versionId, priority, requires, groupKey }) => {
      const lane = laneKeyOf({
        versionId,
        priority,
        requires: JSON.parse(requires) as Requirements,
        groupKey,
        held: false,
      });
      await this.builds.updateLocked(tx, id, { originAt: this.clock.now() });
      return this.buildLifecycle.changePriority(tx, id, { priority, lane });
    });
  }

  cancel(caller: Caller, choice: HeldChoice, affectedTenants: Map<string, object>): Promise<DecidedDto> {
    checkChoice(choice);
    const reason = `cancelled by ${caller.name} after a restore; it may have run before that`;
    return this.decide(caller, choice, affectedTenants, (tx, { id }) => this.buildLifecycle.dismiss(tx, id, reason));
  }

  private async markFalseAlarm(caller: Caller, { all }: HeldChoice): Promise<void> {
    if (listedTenant(caller) !== undefined)
      throw Problem.field('falseAlarm', 'needs an admin of the tenant "default", acting in that', 403, 'forbidden');
    if (!all) throw Problem.field('falseAlarm', 'goes only with "all": true');
    await markLatestRestoreAsFalseAlarm(this.database);
  }

  private async decide(
    caller: Caller,
    choice: HeldChoice,
    affectedTenants: Map<string, object>,
    step: (tx: Transaction, build: HeldBuild) => Promise<boolean>,
  ): Promise<DecidedDto> {
    const found = await this.queries.heldBuilds(await this.filterFor(caller, choice));
    const other = choice.ids?.find((id) => !found.some((build) => build.id === id));
    if (other) throw new Problem(409, 'not_held', `Build ${other} is not among the held builds. Nothing was changed.`);
    const decided: HeldBuild[] = [];
    // A request with ids is done to its end: it can't be repeated, as some of them would no longer be held.
    const until = choice.ids ? Infinity : performance.now() + WORK_MS;
    let remaining = found.length;
    for (const some of portions(found, TRANSACTION_BYTES, ({ size }) =>
      Math.max(size, TRANSACTION_BYTES / BUILDS_PER_TRANSACTION),
    )) {
      if (performance.now() >= until) break;
      remaining -= some.length;
      const ids = some.map(({ id }) => id);
      const batch = await this.database.transaction(async (tx) => {
        const builds = await this.builds.lockHeld(tx, ids);
        const done = await allOf(builds.map((build) => step(tx, build)));
        return builds.filter((_, index) => done[index]);
      });
      decided.push(...batch);
    }
    for (const [tenant, builds] of groupBy(decided, (build) => build.tenant))
      affectedTenants.set(tenant, { ids: builds.map(({ id }) => id) });
    return { decided: decided.length, remaining };
  }

  private async filterFor(caller: Caller, { ids, job }: Partial<HeldChoice>): Promise<HeldFilter> {
    const tenant = listedTenant(caller);
    const jobId = job ? await this.queries.jobIdByName(job, tenant) : undefined;
    if (job && !jobId) throw Problem.notFound(`job "${job}"`);
    return { tenant, jobId, ids };
  }
}

function checkChoice({ ids, job, all }: HeldChoice): void {
  if ([ids, job, all].filter(Boolean).length !== 1)
    throw Problem.field('body', 'must have exactly one of "ids", "job" and "all": true');
}
