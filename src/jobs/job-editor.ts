import { Injectable } from '@nestjs/common';
import { WebhooksService } from '../callbacks/webhooks/webhooks.service';
import { EventCenter } from '../events/event-center';
import type { Caller } from '../gateway/http/caller';
import { type Plan, planOf } from '../gateway/http/plan';
import { checkPrecondition, type Precondition } from '../gateway/http/precondition';
import { Problem } from '../gateway/http/problem';
import { jobNameKey } from '../jenkins/syntax/job-name';
import { Secrets } from '../platform/crypto/secrets';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { lockConfiguration } from '../platform/database/locks';
import type { Sql } from '../platform/database/sql';
import type { Transaction } from '../platform/database/transaction';
import { HIDDEN } from '../platform/text/hidden';
import { checkGroupTemplate } from './concurrency-group';
import { jobEtag } from './job-view';
import type { Job } from './job.entity';
import type { JobBody, JobDto, JobPolicy } from './jobs.dto';
import { JobsQueries } from './jobs.queries';
import { JobsRepository } from './jobs.repository';
import { JobsService } from './jobs.service';
import { readConfigForRequest } from './read-config-for-request';
import { TriggerIndex } from './trigger-index/trigger-index';
import { JobVersionsRepository } from './versions/job-versions.repository';
import { JobVersionsService } from './versions/job-versions.service';
import { WarmUpRequestsRepository } from './warm-up-requests.repository';

interface SaveOptions {
  /** Runs in the transaction that saves the job. */
  also?: (tx: Transaction, jobId: number) => Promise<void>;
  /** The id of the version that the save must replace, or null if the job must be new. */
  over?: number | null;
  expecting?: Precondition;
  /** For a new job, if neither the job nor its tenant states an `onLoss`. By default `rerun`. */
  onLoss?: JobPolicy['onLoss'];
}

type Changes = (tx: Transaction, job: Job) => Promise<Partial<Job>>;
type ExtraWork = (tx: Transaction) => Promise<void>;

/** Makes every change to a job: saving, renaming, triggerSwitch and deleting. */
@Injectable()
export class JobEditor {
  constructor(
    private readonly database: Database,
    private readonly jobs: JobsService,
    private readonly versions: JobVersionsService,
    private readonly jobsRepository: JobsRepository,
    private readonly versionsRepository: JobVersionsRepository,
    private readonly warmUpRequests: WarmUpRequestsRepository,
    private readonly queries: JobsQueries,
    private readonly triggerIndex: TriggerIndex,
    private readonly webhooks: WebhooksService,
    private readonly events: EventCenter,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  async plan(tenant: string, name: string, body: JobBody): Promise<Plan> {
    const { plan, facts, secretNames } = await this.prepare(tenant, name, body);
    const old = await this.checkName(this.database, tenant, name);
    await this.triggerIndex.dryRun(tenant, old?.name ?? name, old?.id, facts);
    for (const change of plan.changes.filter(({ field }) => field === 'configXml')) {
      const [before, after] = [change.before as string | null, change.after as string];
      change.before = before && (await readConfigForRequest(tenant, 'hideSecrets', before, secretNames));
      change.after = (
        await readConfigForRequest(tenant, 'hideSecretsAgainst', after, before ?? after, secretNames)
      ).xml;
    }
    return plan;
  }

  /** Makes a new version only if something changed. Builds already accepted keep theirs. */
  async save(caller: Caller, name: string, body: JobBody, options: SaveOptions = {}): Promise<JobDto> {
    const { tenant, name: createdBy } = caller;
    // Parsing may take a while, so it is done before any lock is taken.
    const { base, etag, plan, configXml, policy, facts, disabled, triggers } = await this.prepare(
      tenant,
      name,
      body,
      options.onLoss,
    );
    checkPrecondition(options.expecting ?? {}, etag, `The job "${name}"`);
    if (options.over !== undefined && options.over !== (base?.id ?? null))
      throw options.over === null
        ? nameTaken('is taken')
        : new Problem(409, 'changed', 'The job has just changed. Try again.');
    const saved = await this.edit(async (tx) => {
      const old = await this.checkName(tx, tenant, name);
      if ((old ? jobEtag(old) : null) !== etag) return [];
      const createdAt = this.clock.now();
      const job =
        old ??
        (await this.jobsRepository.insert(tx, {
          tenant,
          name,
          nameKey: jobNameKey(name),
          versionId: 0,
          disabled,
          triggersSince: null,
          nextNumber: 1,
          createdAt,
          deletedAt: null,
        }));
      let { versionId } = job;
      if (!base || plan.changes.some(({ field }) => field !== 'disabled' && field !== 'triggers')) {
        const version = {
          jobId: job.id,
          number: (base?.number ?? 0) + 1,
          configXml: await this.secrets.encrypt(tx, configXml),
          policy,
          facts,
          createdAt,
          createdBy,
        };
        // What the last version's script declared is carried over until the new one has run: a password must stay
        // hidden, and a job that runs one build at a time must go on doing so.
        const learned =
          base?.learned && facts.openParameters
            ? {
                ...base.learned,
                choices: {},
                serial: base.learned.serial && facts.mayRewrite,
                order: facts.mayRewrite && !facts.order?.script ? base.learned.order : undefined,
                rewrites: facts.mayRewrite,
              }
            : null;
        // Triggers are carried over too: without its timer, the job might never run to declare the timer again.
        const learnedTriggers = facts.triggers.mayDeclare ? (base?.learnedTriggers ?? null) : null;
        versionId = await this.versionsRepository.insert(tx, { ...version, learned, learnedTriggers });
        await this.warmUpRequests.replace(tx, job.id);
      }
      await this.jobsRepository.update(tx, job.id, { versionId, disabled, ...this.triggerSwitch(job, triggers) });
      await this.triggerIndex.update(tx, job.id);
      await options.also?.(tx, job.id);
      return [job.id];
    });
    // If another save came between, start again and compare with what that one stored.
    return saved ? this.jobs.get(tenant, name) : this.save(caller, name, body, options);
  }

  /** The `onLoss` of the tenant's jobs that state none. */
  async defaultOnLoss(tenant: string, fallback: JobPolicy['onLoss']): Promise<JobPolicy['onLoss']> {
    return (await this.queries.onLossOfTenant(tenant)) ?? fallback;
  }

  /** Waiting builds run under the new name. */
  async rename(tenant: string, name: string, newName: string): Promise<JobDto> {
    await this.renameAll(tenant, [name], () => newName);
    return this.jobs.get(tenant, newName);
  }

  /** Renames all the jobs in one transaction. */
  renameAll(tenant: string, names: string[], renamed: (name: string) => string, also?: ExtraWork): Promise<void> {
    const changes: Changes = async (tx, job) => {
      const newName = renamed(job.name);
      const holder = await this.checkName(tx, tenant, newName, job.id);
      if (holder && holder.id !== job.id) throw nameTaken(`is taken by the job "${holder.name}"`);
      await this.webhooks.followJobRename(tx, tenant, job.name, newName);
      await this.warmUpRequests.replace(tx, job.id);
      return { name: newName, nameKey: jobNameKey(newName) };
    };
    return this.change(tenant, names, changes, also);
  }

  /** A disabled job takes no new builds. Its waiting builds go on waiting. */
  async setDisabled(tenant: string, name: string, disabled: boolean): Promise<JobDto> {
    await this.change(tenant, [name], async () => ({ disabled }));
    return this.jobs.get(tenant, name);
  }

  async setTriggers(tenant: string, name: string, on: boolean): Promise<JobDto> {
    await this.change(tenant, [name], async (_, job) => this.triggerSwitch(job, on));
    return this.jobs.get(tenant, name);
  }

  private triggerSwitch({ triggersSince }: Job, on: boolean): Pick<Job, 'triggersSince'> {
    return { triggersSince: on ? (triggersSince ?? this.clock.now()) : null };
  }

  /** Waiting builds are aborted by the leader; running ones finish. */
  remove(tenant: string, names: string[], also?: ExtraWork): Promise<void> {
    return this.change(tenant, names, async () => ({ nameKey: null, deletedAt: this.clock.now() }), also);
  }

  /** Parses and checks what is to be saved. The `plan` that it returns holds the files with their secrets. */
  private async prepare(
    tenant: string,
    name: string,
    { configXml: given, disabled, triggers, ...stated }: JobBody,
    fallbackOnLoss: JobPolicy['onLoss'] = 'rerun',
  ) {
    const job = await this.jobsRepository.findByName(tenant, name);
    const base = job && (await this.versions.get(job.versionId));
    const baseXml = base ? await this.versions.configXml(base.id) : undefined;
    // An `onLoss` that is left out stays as it was, so that no save makes a deployment run twice by omission.
    const onLoss = stated.onLoss === undefined ? base?.policy.onLoss : stated.onLoss;
    const policy = { ...stated, onLoss: onLoss ?? (await this.defaultOnLoss(tenant, fallbackOnLoss)) };
    const secretNames = [...policy.secretParameters, ...(base?.policy.secretParameters ?? [])];
    const { configXml, facts, canonical, earlierCanonical } = await readConfigForRequest(
      tenant,
      'readSavedJob',
      given,
      baseXml,
      secretNames,
      name,
    );
    // Facts are stored unencrypted, so they must hold no secret default.
    for (const it of facts.parameters) if (it.default && policy.secretParameters.includes(it.name)) it.default = HIDDEN;
    if (base && base.facts.kind !== facts.kind) {
      const message = `is a ${facts.kind} job, and Jenkins can't turn a ${base.facts.kind} job into one. Delete the job first, or use another name`;
      throw Problem.field('configXml', message, 409, 'kind_changed');
    }
    checkGroupTemplate({ policy, facts, learned: base?.learned ?? null });
    disabled ??= job && base?.facts.disabled === facts.disabled ? job.disabled : facts.disabled;
    const hadTriggers = job?.triggersSince !== null;
    triggers ??= hadTriggers;
    const before =
      job && baseXml
        ? { ...base?.policy, configXml: earlierCanonical, disabled: job.disabled, triggers: hadTriggers }
        : null;
    const plan = planOf(before, { ...policy, configXml: canonical, disabled, triggers });
    return { base, etag: job && jobEtag(job), plan, configXml, policy, facts, disabled, triggers, secretNames };
  }

  /** Returns the tenant's job of that name, if any. On a controller a name is a job or a folder, never both. */
  private async checkName(sql: Sql, tenant: string, name: string, ignoredId = 0): Promise<Job | undefined> {
    const key = jobNameKey(name);
    const other = await this.jobsRepository.findOverlapping(sql, name, ignoredId);
    if (!other || (other.nameKey === key && other.tenant === tenant)) return other;
    if (other.nameKey === key)
      throw nameTaken('is taken in another tenant; names are fleet-wide, so put yours in a folder of your own');
    throw nameTaken(
      `clashes with ${other.tenant === tenant ? `the job "${other.name}"` : "another tenant's job"}: a name can't be both a job and a folder`,
    );
  }

  private async change(tenant: string, names: string[], changes: Changes, also?: ExtraWork): Promise<void> {
    await this.edit(async (tx) => {
      const done = [];
      for (const name of names) {
        const job = await this.jobs.find(tenant, name, tx);
        const changed = await changes(tx, job);
        await this.jobsRepository.update(tx, job.id, changed);
        done.push({ job, relinks: 'nameKey' in changed || changed.triggersSince });
      }
      // Links are updated last, so that jobs that are renamed together find each other.
      for (const { job, relinks } of done)
        if (relinks) await this.triggerIndex.update(tx, job.id, { oldName: job.name });
      await also?.(tx);
      return done.map(({ job }) => job.id);
    });
  }

  /** Edits run one at a time, so that two can't take clashing names. `work` returns the jobs that it changed. */
  private async edit(work: (tx: Transaction) => Promise<number[]>): Promise<boolean> {
    const jobIds = await this.database.transaction(async (tx) => {
      await lockConfiguration(tx);
      return work(tx);
    });
    for (const jobId of jobIds) this.events.emit('job.changed', { jobId });
    return jobIds.length > 0;
  }
}

const nameTaken = (message: string) => Problem.field('name', message, 409, 'name_taken');
