import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DiscardRulesService } from '../../builds/artifacts/discarding/discard-rules.service';
import { FormerCopyRemover } from '../../builds/artifacts/former-copy-remover';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { PLACEHOLDER_VERSION, placeholderXml, ROOT_TAGS } from '../../jenkins/job-xml/copy/history-jobs';
import { fingerprintOf, type JobCopySpec } from '../../jenkins/job-xml/copy/job-copy';
import type { LiveJob } from '../../jenkins/job-xml/copy/live-job';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import type { ParameterValues } from '../../jobs/parameters';
import { TriggerIndex } from '../../jobs/trigger-index/trigger-index';
import { triggerTokenOf } from '../../jobs/trigger-token';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { digest } from '../../platform/crypto/digest';
import { Secrets } from '../../platform/crypto/secrets';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { clip } from '../../platform/text/words';
import { KeyedMutex } from '../../platform/util/keyed-mutex';

/** How long a Pipeline is given to call `properties` before the job's next build is triggered beside it. */
const REWRITE_TIMEOUT_MS = 10_000;
const PUSH_TRIES = 3;
const LEAVE_QUEUE_TIMEOUT_MS = 5000;

/** The job can't run on this controller until someone acts. */
export class JobCannotRunHere extends Error {}

/** What we last did to a copy. */
interface CopyState {
  /** Digests of what was pushed, and of the job as Jenkins then showed it. */
  spec?: string;
  shown?: string;
  /** The marker of the last trigger, unless the copy has been pushed since. */
  lastMarker?: string;
  /** The queue item of the last trigger, unless it is known to have left. */
  queued?: { id: number; until: number };
  /** Until when the last run may still replace the copy's parameters. */
  rewriteBy: number;
}

/** Where a job's copy is. */
type CopyLocation = Pick<Attempt, 'controllerId' | 'job' | 'jobId'>;

/** What a build's values ask of the copy. */
type BuildNeeds = Required<Pick<JobCopySpec, 'declare' | 'pluginValues'>>;
const NO_NEEDS: BuildNeeds = { declare: {}, pluginValues: [] };

const specDigest = (versionId: number, { declare, pluginValues }: BuildNeeds) =>
  digest(versionId, declare, pluginValues);

const keyOf = ({ controllerId, job }: CopyLocation) => `${controllerId}/${jobNameKey(job)}`;

/** Keeps the jobs' copies on the controllers as their builds need them. */
@Injectable()
export class JobSync {
  private readonly mutex = new PerTerm(() => new KeyedMutex());
  /** By controller id, and then by `keyOf`. */
  private readonly states = new PerTerm(() => new Map<number, Map<string, CopyState>>());

  constructor(
    private readonly versions: JobVersionsService,
    private readonly triggerIndex: TriggerIndex,
    private readonly discardRules: DiscardRulesService,
    private readonly formerCopies: FormerCopyRemover,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
  ) {}

  /** Nothing else of ours touches the copy during `work`. */
  exclusively<T>(term: Term, copy: CopyLocation, work: () => Promise<T>): Promise<T> {
    return this.mutex.of(term).run(keyOf(copy), work);
  }

  /** For a controller that has left the fleet. */
  forgetController(term: Term, controllerId: number): void {
    this.states.of(term).delete(controllerId);
  }

  triggerToken({ jobId }: CopyLocation): string {
    return triggerTokenOf(this.secrets, jobId);
  }

  /** Pushes the copy unless it is as the attempt needs it. It is read before every trigger, as anyone may have changed or deleted it. */
  async prepare(term: Term, client: JenkinsClient, attempt: Attempt, needs: BuildNeeds): Promise<void> {
    const state = this.stateOf(term, attempt);
    const isAsPushed = (xml?: string | null) =>
      xml && state.shown === fingerprintOf(xml) && state.spec === specDigest(attempt.versionId, needs);
    const xml = await client.jobs.config(attempt.job);
    if (performance.now() >= state.rewriteBy && isAsPushed(xml)) return;
    let live = await this.parse(xml, attempt);
    while (live?.hasMarker && performance.now() < state.rewriteBy && term.active) {
      await delay(100);
      live = await this.read(client, attempt);
    }
    if (isAsPushed(live?.xml)) return;
    live = await this.freeName(term, client, attempt, live);
    // A placeholder is a freestyle job if the controller lacked the plugin for its kind when it was made.
    if (live?.stamp?.versionId === PLACEHOLDER_VERSION) {
      const { facts } = await this.versions.get(attempt.versionId);
      if (live.rootTag !== ROOT_TAGS[facts.kind]) live = await client.jobs.delete(attempt.job).then(() => null);
    }
    if (live?.disabled) throw new JobCannotRunHere('someone disabled the job there. Enable it on the controller');
    await this.push(term, client, attempt, needs, live);
  }

  /** Gives a job that has no copy on the controller a placeholder there, which can hold the stubs of its builds. */
  holdName(
    term: Term,
    client: JenkinsClient,
    controllerId: number,
    { id: jobId, name, versionId, deletedAt }: Job,
  ): Promise<void> {
    const copy = { controllerId, job: name, jobId };
    return this.exclusively(term, copy, async () => {
      const live = await this.read(client, copy);
      if (deletedAt && live && live.stamp?.jobId !== jobId)
        throw new JobCannotRunHere(`another job is now named "${name}"`);
      if (await this.freeName(term, client, { ...copy, id: Date.now() }, live)) return;
      const stamp = { installationId: this.installation.id, jobId, name };
      for (const kind of new Set([(await this.versions.get(versionId)).facts.kind, 'freestyle' as const])) {
        try {
          return await client.jobs.create(name, placeholderXml(kind, stamp));
        } catch (error) {
          if (!(error instanceof JenkinsError && error.fromJenkins && [400, 500].includes(error.status))) throw error;
          if (kind === 'freestyle') throw new JobCannotRunHere(`making the job "${name}" there got ${error.message}`);
        }
      }
    });
  }

  noteTriggered(term: Term, attempt: Attempt, { facts, learned }: JobVersion, queueId: number): void {
    const rewrites = learned?.rewrites ?? facts.mayRewrite;
    Object.assign(this.stateOf(term, attempt), {
      lastMarker: attempt.marker,
      queued: { id: queueId, until: performance.now() + LEAVE_QUEUE_TIMEOUT_MS },
      rewriteBy: rewrites ? performance.now() + REWRITE_TIMEOUT_MS : 0,
    });
  }

  /** Jenkins reads a run's parameters as it begins, and can lose track of a run that begins while its job is replaced. */
  async waitForLastRunToBegin(term: Term, client: JenkinsClient, copy: CopyLocation): Promise<void> {
    const state = this.stateOf(term, copy);
    while (state.queued && performance.now() < state.queued.until && term.active) {
      const item = await client.executions.queueItem(state.queued.id).catch(() => null);
      if (!item || item.cancelled || item.number) break;
      await delay(25);
    }
    state.queued = undefined;
  }

  /** A Pipeline's `properties` step rewrites the job's copy. Notes that this attempt's script can no longer do so. */
  noteRewriteOver(term: Term, attempt: Attempt): void {
    const state = this.stateOf(term, attempt);
    if (state.lastMarker === attempt.marker) state.rewriteBy = 0;
  }

  /**
   * Stores what a Pipeline's script declared in its copy, and removes the triggers there, which would fire once on each
   * controller. Returns the defaults of the script's parameters.
   */
  async learnFromScript(
    term: Term,
    client: JenkinsClient,
    attempt: Attempt,
    succeeded: boolean,
  ): Promise<ParameterValues> {
    let defaults: ParameterValues = {};
    await this.exclusively(term, attempt, async () => {
      let live = await this.read(client, attempt);
      // The `properties` step notes what it has set only after saving the job, and an older Jenkins shows what was saved.
      if (live?.stamp && live.declared.rewrites && (await client.jobs.saveAsLoaded(attempt.job)))
        live = await this.read(client, attempt);
      if (live?.stamp?.installationId !== this.installation.id || live.stamp.versionId !== attempt.versionId) return;
      const version = await this.versions.get(attempt.versionId);
      const { declared } = live;
      defaults = live.defaults;
      // Only a whole run, on a copy that nobody pushed meanwhile, proves that the script declares nothing.
      const sawWholeRun = succeeded && this.stateOf(term, attempt).lastMarker === attempt.marker;
      await this.discardRules.recordDeclared(attempt, live.declaredRule, sawWholeRun);
      if (declared.rewrites || sawWholeRun) {
        await this.versions.recordDeclared(version, declared);
        await this.learnTriggers(term, version, live);
      } else await this.versions.addOrderRules(version, declared.order);
      if (live.hasTriggers && !live.disabled) await this.push(term, client, attempt, NO_NEEDS, live);
    }).catch((error: unknown) => {
      // What a failure leaves undone is done before the copy's next trigger.
      if (!(error instanceof JenkinsError || error instanceof JobCannotRunHere)) throw error;
    });
    return defaults;
  }

  /** Removes the triggers that an execution of no attempt has declared. Returns whether the job there is our copy. */
  removeTriggers(term: Term, client: JenkinsClient, copy: CopyLocation): Promise<boolean> {
    return this.exclusively(term, copy, async () => {
      const live = await this.read(client, copy);
      if (live?.stamp?.installationId !== this.installation.id || live.stamp.jobId !== copy.jobId) return false;
      if (live.hasTriggers && !live.disabled)
        await this.push(term, client, { ...copy, versionId: live.stamp.versionId }, NO_NEEDS, live);
      return true;
    });
  }

  /** Returns the job that has the copy's name if it is that copy, and otherwise takes it out of the way or throws. */
  private async freeName(
    term: Term,
    client: JenkinsClient,
    copy: CopyLocation & { id: number },
    live: LiveJob | null,
  ): Promise<LiveJob | null> {
    const { job } = copy;
    if (live && live.stamp?.installationId !== this.installation.id)
      throw new JobCannotRunHere(
        `it has a job "${job}" that this scheduler did not put there. Rename or delete one of them`,
      );
    if (!live || live.stamp?.jobId === copy.jobId) return live;
    if (live.stamp?.adopted)
      throw new JobCannotRunHere(
        `its job "${job}" was adopted for an earlier job of that name. Rename or delete it there`,
      );
    // Deleting the earlier job would end builds that a restored database may know nothing of.
    const { waiting, running } = await client.items.activity();
    if ([waiting, running].some((jobs) => jobs.has(jobNameKey(job))))
      throw new JobCannotRunHere(`an earlier job named "${job}" still has builds there`);
    // An earlier job of this name must not leave its workspace and history to another tenant.
    await this.formerCopies.freeName(term, client, copy, live);
    return null;
  }

  private async push(
    term: Term,
    client: JenkinsClient,
    attempt: CopyLocation & Pick<Attempt, 'versionId'>,
    needs: BuildNeeds,
    old: LiveJob | null,
  ): Promise<void> {
    const { job, jobId, versionId } = attempt;
    const version = await this.versions.get(versionId);
    const spec: JobCopySpec = {
      configXml: await this.versions.configXml(versionId),
      stamp: { installationId: this.installation.id, jobId, versionId, name: job, adopted: old?.stamp?.adopted },
      triggerToken: this.triggerToken(attempt),
      declare: needs.declare,
      pluginValues: needs.pluginValues,
      username: client.username,
      mayRerun: version.policy.onLoss === 'rerun',
    };
    const state = this.stateOf(term, attempt);
    await this.waitForLastRunToBegin(term, client, attempt);
    let live = old;
    for (let tries = 0; tries < PUSH_TRIES; tries++) {
      const sameVersion = live?.stamp?.versionId === versionId ? live : null;
      if (sameVersion?.declared.rewrites && version.facts.kind === 'pipeline')
        await this.versions.recordDeclared(version, sameVersion.declared);
      else if (sameVersion && version.facts.kind === 'pipeline')
        await this.versions.addOrderRules(version, sameVersion.declared.order);
      if (sameVersion?.hasTriggers) await this.learnTriggers(term, version, sameVersion);
      const xml = await jobXmlThreads.run(await this.versions.tenantOf(jobId), 'makeCopy', spec, sameVersion?.xml);
      if (!term.active) throw new NotLeader();
      await (live ? client.jobs.update(job, xml) : client.jobs.create(job, xml));
      Object.assign(state, { lastMarker: undefined, rewriteBy: 0 });
      live = await this.read(client, attempt, xml);
      if (!live?.hasMarker) continue;
      if (live.dropped.length > 0)
        throw new JobCannotRunHere(
          `it lacks the plugin for ${clip(live.dropped.join(', '), 500)}, and would leave that out`,
        );
      Object.assign(state, { spec: specDigest(versionId, needs), shown: fingerprintOf(live.xml) });
      return;
    }
    throw new JenkinsError('garbled', 'the job did not stay as it was pushed');
  }

  /** The copy was pushed without triggers, so any that it has were declared by its script. */
  private async learnTriggers(term: Term, version: JobVersion, live: LiveJob): Promise<void> {
    if (version.facts.triggers.mayDeclare) await this.triggerIndex.recordDeclared(version, live.starts, term);
  }

  private async read(client: JenkinsClient, copy: CopyLocation, sent?: string): Promise<LiveJob | null> {
    return this.parse(await client.jobs.config(copy.job), copy, sent);
  }

  private async parse(xml: string | null, { job, jobId }: CopyLocation, sent?: string): Promise<LiveJob | null> {
    return xml === null ? null : readLiveJob(await this.versions.tenantOf(jobId), xml, job, sent);
  }

  private stateOf(term: Term, copy: CopyLocation): CopyState {
    const ofController = this.states.of(term).get(copy.controllerId) ?? new Map<string, CopyState>();
    const state = ofController.get(keyOf(copy)) ?? { rewriteBy: 0 };
    this.states.of(term).set(copy.controllerId, ofController.set(keyOf(copy), state));
    return state;
  }
}
