import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { repositoryKey } from '../../jenkins/job-xml/facts/git-source';
import { exceededTriggerLimit } from '../../jenkins/job-xml/facts/job-limits';
import {
  type JobTriggers,
  NO_START_TRIGGERS,
  type StartTriggers,
  triggersOf,
  wantsPushes,
} from '../../jenkins/job-xml/facts/job-triggers';
import { parseCron } from '../../jenkins/syntax/cron';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockConfiguration } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import { InvalidInput } from '../../platform/text/invalid-input';
import { JobsRepository } from '../jobs.repository';
import type { JobVersion } from '../versions/job-version.entity';
import { JobVersionsRepository } from '../versions/job-versions.repository';
import { JobVersionsService } from '../versions/job-versions.service';
import { JobLinks, type LinkedJob } from './job-links';
import { TriggerIndexRepository } from './trigger-index.repository';

type TriggerSource = Pick<JobVersion, 'facts' | 'learnedTriggers'>;

interface UpdateOptions {
  oldName?: string;
  /** The change can't be refused, so links that close a cycle are left out. */
  lenient?: boolean;
}

const NO_TRIGGERS: JobTriggers = { ...NO_START_TRIGGERS, upstream: [], downstream: [], unsupported: [] };
/** Stands for a job that is not saved yet. */
const UNSAVED_JOB_ID = -1;
const MAX_NAMES_SHOWN = 20;

export const triggersOfVersion = ({ facts, learnedTriggers }: TriggerSource, name: string): JobTriggers =>
  triggersOf(facts.triggers, name, learnedTriggers);

/** A job's key in `job_repositories`. */
export const repositoryDigest = (tenant: string, url: string): string => digest(tenant, repositoryKey(url));

function cycleText(names: string[]): string {
  const shown =
    names.length > MAX_NAMES_SHOWN ? [...names.slice(0, MAX_NAMES_SHOWN - 2), '…', ...names.slice(-2)] : names;
  return `a cycle of jobs that start each other: ${shown.join(' → ')}`;
}

const cycleProblem = (names: string[]) =>
  new Problem(409, 'trigger_cycle', `That would close ${cycleText(names)}. Take one of these links out first.`);

/**
 * Why a timer can't be used, or null. Jenkins has accepted a script's timer, so one that fails here has a time zone
 * that only Java knows.
 */
function timerFault(spec: string, name: string): string | null {
  try {
    parseCron(spec, name);
    return null;
  } catch (error) {
    if (error instanceof InvalidInput) return `Its script ${error.message}.`;
    throw error;
  }
}

/** Thrown to roll a dry run back. */
class DryRunDone extends Error {}

/**
 * Keeps the tables by which ticks, pushes and upstream builds find their jobs. They change in the transaction that
 * edits the job.
 */
@Injectable()
export class TriggerIndex {
  constructor(
    private readonly database: Database,
    private readonly jobs: JobsRepository,
    private readonly repository: TriggerIndexRepository,
    private readonly links: JobLinks,
    private readonly versionsRepository: JobVersionsRepository,
    private readonly versions: JobVersionsService,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /**
   * Brings the tables in line with the job's row, which the transaction has changed. Refuses a change that closes a
   * cycle.
   */
  async update(tx: Transaction, jobId: number, options: UpdateOptions = {}): Promise<void> {
    const job = await this.jobs.getById(jobId, tx);
    // Not from the cache, as the transaction may have written the version.
    const version = await this.versionsRepository.getById(job.versionId, tx);
    const triggers = job.deletedAt ? NO_TRIGGERS : triggersOfVersion(version, job.name);
    const leftOut = await this.link(tx, job, version, options);
    const faults = triggers.timers.map((spec) => timerFault(spec, job.name));
    const specs = triggers.timers.filter((_, index) => !faults[index]);
    const now = this.clock.now();
    await this.repository.replaceTimers(tx, { jobId, specs, digest: digest(job.name, specs), since: now });
    const remotes = wantsPushes(triggers) ? version.facts.sources.flatMap((source) => source.remotes) : [];
    const repositories = remotes.map(({ url }) => repositoryDigest(job.tenant, url));
    await this.repository.replaceRepositories(tx, jobId, repositories);
    const message = [leftOut, ...faults].filter(Boolean).join(' ');
    if (message) await this.repository.saveProblem(tx, { jobId, kind: 'declared', message, at: now });
    else await this.repository.clearProblems(tx, [jobId], 'declared');
  }

  /** Throws what saving would, and changes nothing. */
  async dryRun(tenant: string, name: string, id: number | undefined, facts: TriggerSource['facts']): Promise<void> {
    const job = { id: id ?? UNSAVED_JOB_ID, tenant, name, nameKey: jobNameKey(name) };
    await this.database
      .transaction(async (tx) => {
        await lockConfiguration(tx);
        await this.link(tx, job, { facts, learnedTriggers: null }, {});
        throw new DryRunDone();
      })
      .catch((error: unknown) => {
        if (!(error instanceof DryRunDone)) throw error;
      });
  }

  /** Stores the triggers that a version's script declared when it ran on a controller. */
  async recordDeclared(
    { id, jobId, facts, learnedTriggers: known }: JobVersion,
    declared: StartTriggers,
    term: Term,
  ): Promise<void> {
    if (isDeepStrictEqual(known ?? facts.triggers.tracked, declared)) return;
    const excess = exceededTriggerLimit(declared);
    await term.transaction(async (tx) => {
      await lockConfiguration(tx);
      await this.versionsRepository.setLearned(tx, id, { learnedTriggers: excess ? NO_START_TRIGGERS : declared });
      await this.update(tx, jobId, { lenient: true });
      const message = `The triggers that its script declares are left out, as it ${excess?.message}.`;
      if (excess) await this.repository.saveProblem(tx, { jobId, kind: 'declared', message, at: this.clock.now() });
    });
    this.events.emit('job.changed', { jobId });
  }

  /** The id of the job of that name, if it is a Pipeline whose script may declare triggers on a controller. */
  async idIfScriptMayDeclareTriggers(name: string): Promise<number | null> {
    const [job] = await this.jobs.findByNames([name]);
    if (!job) return null;
    const { facts } = await this.versions.get(job.versionId);
    return facts.kind === 'pipeline' && facts.triggers.mayDeclare ? job.id : null;
  }

  /**
   * Stores the job's links. What a script declares can't be refused, so if that closes a cycle the job's upstream links
   * are left out, and a message that says so is returned.
   */
  private async link(
    tx: Transaction,
    job: LinkedJob,
    version: TriggerSource,
    { oldName, lenient }: UpdateOptions,
  ): Promise<string | null> {
    const triggers = job.nameKey ? triggersOfVersion(version, job.name) : NO_TRIGGERS;
    await this.links.replace(tx, job, triggers);
    const gained = await this.links.followNames(tx, job, [job.name, oldName ?? job.name]);
    const cycle = await this.links.cycleThrough(tx, job.id, job);
    if (cycle) {
      if (!lenient && !version.learnedTriggers?.upstream.length) throw cycleProblem(cycle);
      await this.links.replace(tx, job, { ...triggers, upstream: [] });
    }
    for (const id of new Set([...gained.filter((other) => other !== job.id), ...(cycle ? [job.id] : [])])) {
      const left = await this.links.cycleThrough(tx, id, job);
      if (left) throw cycleProblem(left);
    }
    return cycle && `The upstream jobs that it names are left out, as they close ${cycleText(cycle)}.`;
  }
}
