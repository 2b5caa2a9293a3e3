import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { parseCron } from '../../jenkins/syntax/cron';
import { repositoryKey } from '../../jenkins/job-xml/facts/git-source';
import { exceededTriggerLimit } from '../../jenkins/job-xml/facts/job-limits';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import {
  type JobTriggers,
  NO_START_TRIGGERS,
  type StartTriggers,
  triggersOf,
  wantsPushes,
} from '../../jenkins/job-xml/facts/job-triggers';
import { InvalidInput } from '../../platform/text/invalid-input';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { digest } from '../../platform/crypto/digest';
import { lockConfiguration } from '../../platform/database/locks';
import type { Sql } from '../../platform/database/sql';
import type { Term } from '../../platform/leadership/term';
import type { Transaction } from '../../platform/database/transaction';
import { cycleThrough, followNames, type LinkedJob, storeLinks } from './job-links';
import { JobVersionsService } from '../versions/job-versions.service';
import { Job, JobVersion } from '../job.entity';

type Declaring = Pick<JobVersion, 'facts' | 'learnedTriggers'>;

interface Occasion {
  oldName?: string;
  /** The change can't be refused. */
  lenient?: boolean;
}

const NO_TRIGGERS: JobTriggers = { ...NO_START_TRIGGERS, upstream: [], downstream: [], unsupported: [] };
/** Stands for a job that is not saved yet. */
const UNSAVED = -1;
const MOST_NAMED = 20;

export const triggersOfVersion = ({ facts, learnedTriggers }: Declaring, name: string): JobTriggers =>
  triggersOf(facts.triggers, name, learnedTriggers);

/** A job's key in `job_repositories`. */
export const repositoryDigest = (tenant: string, url: string): string => digest(tenant, repositoryKey(url));

/** Notes a problem with a job's triggers, or with null that it is over. */
export async function noteProblem(
  sql: Sql,
  jobId: number,
  kind: 'declared' | 'refused',
  problem: { message: string; at: Date } | null,
): Promise<void> {
  await (problem
    ? sql.execute('REPLACE INTO trigger_problems VALUES (?)', [[jobId, kind, problem.message, problem.at]])
    : sql.execute('DELETE FROM trigger_problems WHERE jobId = ? AND kind = ?', [jobId, kind]));
}

function cycleText(names: string[]): string {
  const shown = names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED - 2), '…', ...names.slice(-2)] : names;
  return `a cycle of jobs that start each other: ${shown.join(' → ')}`;
}

const cycleProblem = (names: string[]) =>
  new Problem(409, 'trigger_cycle', `That would close ${cycleText(names)}. Take one of these links out first.`);

/** Jenkins has taken a script's timer, so one that fails here is in a zone that only Java knows. */
function faultIn(spec: string, name: string): string | null {
  try {
    parseCron(spec, name);
    return null;
  } catch (error) {
    if (error instanceof InvalidInput) return `Its script ${error.message}.`;
    throw error;
  }
}

class Rehearsed extends Error {}

/** Keeps the tables by which ticks, pushes and upstream builds find their jobs. It works in the turn of a job's edit. */
@Injectable()
export class TriggerIndex {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Call it once the job's row has changed. Refuses a change that closes a cycle. */
  async update(tx: Transaction, jobId: number, occasion: Occasion = {}): Promise<void> {
    const job = await tx.manager.findOneByOrFail(Job, { id: jobId });
    const version = await this.versions.getUncached(job.versionId, tx);
    const triggers = job.deletedAt ? NO_TRIGGERS : triggersOfVersion(version, job.name);
    const leftOut = await this.link(tx, job, version, occasion);
    const faults = triggers.timers.map((spec) => faultIn(spec, job.name));
    await this.storeTimers(
      tx,
      job,
      triggers.timers.filter((_, index) => !faults[index]),
    );
    const urls = wantsPushes(triggers) ? version.facts.sources.flatMap(({ remotes }) => remotes) : [];
    await tx.execute('DELETE FROM job_repositories WHERE jobId = ?', [jobId]);
    const repositories = new Set(urls.map(({ url }) => repositoryDigest(job.tenant, url)));
    await tx.insert(
      'job_repositories',
      [...repositories].map((repository) => ({ repository, jobId })),
    );
    const message = [leftOut, ...faults].filter(Boolean).join(' ');
    await noteProblem(tx, jobId, 'declared', message ? { message, at: this.clock.now() } : null);
  }

  /** Throws what saving would, and changes nothing. */
  async dryRun(tenant: string, name: string, id: number | undefined, facts: Declaring['facts']): Promise<void> {
    const job = { id: id ?? UNSAVED, tenant, name, nameKey: jobNameKey(name) };
    await this.database
      .transaction(async (tx) => {
        await lockConfiguration(tx);
        await this.link(tx, job, { facts, learnedTriggers: null }, {});
        throw new Rehearsed();
      })
      .catch((error: unknown) => {
        if (!(error instanceof Rehearsed)) throw error;
      });
  }

  /** Takes what a version's script declared on a controller. */
  async recordDeclared(
    { id, jobId, facts, learnedTriggers: known }: JobVersion,
    declared: StartTriggers,
    term: Term,
  ): Promise<void> {
    if (isDeepStrictEqual(known ?? facts.triggers.tracked, declared)) return;
    const excess = exceededTriggerLimit(declared);
    await term.transaction(async (tx) => {
      await lockConfiguration(tx);
      await tx.manager.update(JobVersion, { id }, { learnedTriggers: excess ? NO_START_TRIGGERS : declared });
      await this.update(tx, jobId, { lenient: true });
      const message = `The triggers that its script declares are left out, as it ${excess?.message}.`;
      if (excess) await noteProblem(tx, jobId, 'declared', { message, at: this.clock.now() });
    });
    this.events.emit('job.changed', { jobId });
  }

  /** The id of the job of that name, if it is a Pipeline whose script may arm triggers on a controller. */
  async idIfScriptMayDeclareTriggers(name: string): Promise<number | null> {
    const job = await this.database.manager.findOneBy(Job, { nameKey: jobNameKey(name) });
    if (!job) return null;
    const { facts } = await this.versions.get(job.versionId);
    return facts.kind === 'pipeline' && facts.triggers.mayDeclare ? job.id : null;
  }

  /** What a script declares can't be refused, so upstream jobs of its that close a cycle are left out. Returns why. */
  private async link(
    tx: Transaction,
    job: LinkedJob,
    version: Declaring,
    { oldName, lenient }: Occasion,
  ): Promise<string | null> {
    const triggers = job.nameKey ? triggersOfVersion(version, job.name) : NO_TRIGGERS;
    await storeLinks(tx, job, triggers);
    const gained = await followNames(tx, job, [job.name, oldName ?? job.name]);
    const cycle = await cycleThrough(tx, job.id, job);
    if (cycle) {
      if (!lenient && !version.learnedTriggers?.upstream.length) throw cycleProblem(cycle);
      await storeLinks(tx, job, { ...triggers, upstream: [] });
    }
    for (const id of new Set([...gained.filter((other) => other !== job.id), ...(cycle ? [job.id] : [])])) {
      const left = await cycleThrough(tx, id, job);
      if (left) throw cycleProblem(left);
    }
    return cycle && `The upstream jobs that it names are left out, as they close ${cycleText(cycle)}.`;
  }

  private async storeTimers(tx: Transaction, { id, name }: LinkedJob, specs: string[]): Promise<void> {
    const key = digest(name, specs);
    await tx.execute('DELETE FROM job_timers WHERE jobId = ? AND digest <> ?', [id, key]);
    if (specs.length === 0) return;
    await tx.execute('INSERT IGNORE INTO job_timers (jobId, specs, digest, since) VALUES (?)', [
      [id, JSON.stringify(specs), key, this.clock.now()],
    ]);
  }
}
