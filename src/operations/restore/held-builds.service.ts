import { Injectable } from '@nestjs/common';
import type { ListedBuild } from '../../builds/lifecycle/builds.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import type { Build } from '../../builds/lifecycle/attempt.entity';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { type Caller, listedTenant } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { portions } from '../../platform/util/sizes';
import { whereAll } from '../../platform/database/sql';
import { allOf, type Transaction, TRANSACTION_BYTES } from '../../platform/database/transaction';
import { IS_HELD, laneKey } from '../../queue/lane';
import type { DecidedDto, HeldChoice, HeldQuery, HeldReleaseBody } from './held.dto';

const BATCH = 200;
const WORK_MS = 5000;

type Held = Pick<Build, 'id' | 'tenant' | 'versionId' | 'priority' | 'requires' | 'groupKey'>;

/** The `never` builds that a restore left in doubt, and what people decide about them. An operator has every tenant's. */
@Injectable()
export class HeldBuildsService {
  constructor(
    private readonly database: Database,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly clock: Clock,
  ) {}

  /** Oldest first, with one more than the limit. */
  async list(caller: Caller, { job, limit, cursor = 0 }: HeldQuery): Promise<ListedBuild[]> {
    const [where, values] = await this.scope(caller, { job });
    return this.database.rows(`SELECT b.id, b.size FROM builds b WHERE ${where} AND b.id > ? ORDER BY b.id LIMIT ?`, [
      ...values,
      cursor,
      limit + 1,
    ]);
  }

  /** What follows from a released build has been asked for too, so its origin is now. */
  async release(
    caller: Caller,
    { falseAlarm, ...choice }: HeldReleaseBody,
    concerned: Map<string, object>,
  ): Promise<DecidedDto> {
    checkChoice(choice);
    if (falseAlarm) await this.dismissRestore(caller, choice);
    return this.decide(caller, choice, concerned, async (tx, { id, versionId, priority, requires, groupKey }) => {
      const lane = laneKey(versionId, priority, JSON.parse(requires) as Requirements, groupKey);
      await tx.set('builds', id, { originAt: this.clock.now() });
      return this.buildLifecycle.changePriority(tx, id, { priority, lane });
    });
  }

  cancel(caller: Caller, choice: HeldChoice, concerned: Map<string, object>): Promise<DecidedDto> {
    checkChoice(choice);
    const reason = `cancelled by ${caller.name} after a restore; it may have run before that`;
    return this.decide(caller, choice, concerned, (tx, { id }) => this.buildLifecycle.dismiss(tx, id, reason));
  }

  private async dismissRestore(caller: Caller, { all }: HeldChoice): Promise<void> {
    if (listedTenant(caller) !== undefined)
      throw Problem.field('falseAlarm', 'needs an admin of the tenant "default", acting in that', 403, 'forbidden');
    if (!all) throw Problem.field('falseAlarm', 'goes only with "all": true');
    await this.database.execute('UPDATE restores SET falseAlarm = TRUE ORDER BY era DESC LIMIT 1');
  }

  private async decide(
    caller: Caller,
    choice: HeldChoice,
    concerned: Map<string, object>,
    step: (tx: Transaction, build: Held) => Promise<boolean>,
  ): Promise<DecidedDto> {
    const [where, values] = await this.scope(caller, choice);
    const found = await this.database.rows<ListedBuild>(
      `SELECT b.id, b.size FROM builds b WHERE ${where} ORDER BY b.id`,
      values,
    );
    const other = choice.ids?.find((id) => !found.some((build) => build.id === id));
    if (other) throw new Problem(409, 'not_held', `Build ${other} is not among the held builds. Nothing was changed.`);
    const decided: Held[] = [];
    // A list of ids can't be sent again, as some would no longer be held.
    const until = choice.ids ? Infinity : performance.now() + WORK_MS;
    let remaining = found.length;
    for (const some of portions(found, TRANSACTION_BYTES, ({ size }) => Math.max(size, TRANSACTION_BYTES / BATCH))) {
      if (performance.now() >= until) break;
      remaining -= some.length;
      const ids = some.map(({ id }) => id);
      const batch = await this.database.transaction(async (tx) => {
        const builds = await tx.rows<Held>(
          `SELECT id, tenant, versionId, priority, requires, groupKey FROM builds b FORCE INDEX (PRIMARY)
           WHERE id IN (?) AND ${IS_HELD} FOR UPDATE`,
          [ids],
        );
        const done = await allOf(builds.map((build) => step(tx, build)));
        return builds.filter((_, index) => done[index]);
      });
      decided.push(...batch);
    }
    for (const [tenant, builds] of groupBy(decided, (build) => build.tenant))
      concerned.set(tenant, { ids: builds.map(({ id }) => id) });
    return { decided: decided.length, remaining };
  }

  private async scope(caller: Caller, { ids, job }: Partial<HeldChoice>): Promise<[string, unknown[]]> {
    const tenant = listedTenant(caller);
    const [named, key] = whereAll({ 'nameKey = ?': job && jobNameKey(job), 'tenant = ?': tenant });
    const [found] = job ? await this.database.rows<{ id: number }>(`SELECT id FROM jobs WHERE ${named}`, key) : [];
    if (job && !found) throw Problem.notFound(`job "${job}"`);
    const [where, values] = whereAll({ 'b.tenant = ?': tenant, 'b.jobId = ?': found?.id, 'b.id IN (?)': ids });
    return [`${IS_HELD} AND ${where}`, values];
  }
}

function checkChoice({ ids, job, all }: HeldChoice): void {
  if ([ids, job, all].filter(Boolean).length !== 1)
    throw Problem.field('body', 'must have exactly one of "ids", "job" and "all": true');
}
