import { setTimeout as delay } from 'node:timers/promises';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { type JobCopySpec, fingerprintOf } from '../../jenkins/job-xml/copy/job-copy';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { LiveJob } from '../../jenkins/job-xml/copy/live-job';
import { JobVersion } from '../../jobs/job.entity';
import { triggerTokenOf } from '../../jobs/trigger-token';
import type { ParameterValues } from '../../jobs/parameters';
import { digest } from '../../platform/crypto/digest';
import { NotLeader } from '../../platform/leadership/term';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { clip } from '../../platform/text/words';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { readLiveJob } from '../../jenkins/job-xml/read-live-job';
import type { Duty } from './duty';

/** How long a Pipeline is given to call `properties` before the next is triggered beside it. */
const REWRITE_MS = 10_000;
const PUSH_TRIES = 3;
const LEAVE_QUEUE_MS = 5000;

/** The job can't run on this controller until someone acts. */
export class JobCannotRunHere extends Error {}

/** What we last did to a copy. */
interface CopyState {
  /** Digests of what was pushed, and of the job as Jenkins then showed it. */
  recipe?: string;
  shown?: string;
  lastMarker?: string;
  /** The queue item of the last trigger, unless it is known to have left. */
  queued?: { id: number; until: number };
  /** Until when the last run may still replace the copy's parameters. */
  rewriteBy: number;
}

/** Where a job's copy is. */
type CopyLocation = Pick<Attempt, 'controllerId' | 'job' | 'jobId'>;

const keyOf = ({ controllerId, job }: CopyLocation) => `${controllerId}/${jobNameKey(job)}`;

/** Keeps the jobs on the controllers as their builds need them. */
export class JobSync {
  private readonly turns = new KeyedMutex();
  private readonly memories = new Map<number, Map<string, CopyState>>();

  constructor(private readonly duty: Duty) {}

  /** Nothing else of ours touches the copy during `work`. */
  exclusively<T>(place: CopyLocation, work: () => Promise<T>): Promise<T> {
    return this.turns.run(keyOf(place), work);
  }

  /** For a controller that has left the fleet. */
  forgetController(controllerId: number): void {
    this.memories.delete(controllerId);
  }

  triggerToken({ jobId }: CopyLocation): string {
    return triggerTokenOf(this.duty.secrets, jobId);
  }

  /** The copy is read before every trigger, as anyone may have changed or deleted it. */
  async prepare(client: JenkinsClient, attempt: Attempt, declare: JobCopySpec['declare']): Promise<void> {
    const memory = this.memoryOf(attempt);
    const isAsPushed = (xml?: string | null) =>
      xml && memory.shown === fingerprintOf(xml) && memory.recipe === digest(attempt.versionId, declare);
    const xml = await client.jobs.config(attempt.job);
    if (performance.now() >= memory.rewriteBy && isAsPushed(xml)) return;
    let live = await this.parse(xml, attempt);
    while (live?.hasMarker && performance.now() < memory.rewriteBy && this.duty.term.active) {
      await delay(100);
      live = await this.read(client, attempt);
    }
    if (isAsPushed(live?.xml)) return;
    if (live && live.stamp?.installationId !== this.duty.installation.id) {
      throw new JobCannotRunHere(
        `it has a job "${attempt.job}" that this scheduler did not put there. Rename or delete one of them`,
      );
    }
    if (live && live.stamp?.jobId !== attempt.jobId) {
      if (live.stamp?.adopted)
        throw new JobCannotRunHere(
          `its job "${attempt.job}" was adopted for an earlier job of that name. Rename or delete it there`,
        );
      // Deleting it would end builds that a restored database may know nothing of.
      const { waiting, running } = await client.items.activity();
      if ([waiting, running].some((jobs) => jobs.has(jobNameKey(attempt.job))))
        throw new JobCannotRunHere(`an earlier job named "${attempt.job}" still has builds there`);
      // An earlier job of this name must not leave its workspace and history to another tenant.
      await this.duty.formerCopies.freeName(this.duty.term, client, attempt, live);
      live = null;
    }
    if (live?.disabled) throw new JobCannotRunHere('someone disabled the job there. Enable it on the controller');
    await this.push(client, attempt, declare, live);
  }

  noteTriggered(attempt: Attempt, { facts, learned }: JobVersion, queueId: number): void {
    const rewrites = learned?.rewrites ?? facts.mayRewrite;
    Object.assign(this.memoryOf(attempt), {
      lastMarker: attempt.marker,
      queued: { id: queueId, until: performance.now() + LEAVE_QUEUE_MS },
      rewriteBy: rewrites ? performance.now() + REWRITE_MS : 0,
    });
  }

  /** Jenkins reads a run's parameters as it begins, and can lose track of one that begins while its job is replaced. */
  async waitForLastRunToBegin(client: JenkinsClient, place: CopyLocation): Promise<void> {
    const memory = this.memoryOf(place);
    while (memory.queued && performance.now() < memory.queued.until && this.duty.term.active) {
      const item = await client.executions.queueItem(memory.queued.id).catch(() => null);
      if (!item || item.cancelled || item.number) break;
      await delay(25);
    }
    memory.queued = undefined;
  }

  /** The attempt's run will not rewrite its job any more. */
  noteRewriteOver(attempt: Attempt): void {
    const memory = this.memoryOf(attempt);
    if (memory.lastMarker === attempt.marker) memory.rewriteBy = 0;
  }

  /**
   * Learns what a Pipeline's script declared, and disarms its timers, which would fire once on each controller. Returns
   * the defaults of its parameters.
   */
  async learnFromScript(client: JenkinsClient, attempt: Attempt, succeeded: boolean): Promise<ParameterValues> {
    let defaults: ParameterValues = {};
    await this.exclusively(attempt, async () => {
      const live = await this.read(client, attempt);
      const { versions, installation } = this.duty;
      if (live?.stamp?.installationId !== installation.id || live.stamp.versionId !== attempt.versionId) return;
      const version = await versions.get(attempt.versionId);
      const { declared } = live;
      defaults = live.defaults;
      // Only a whole run, on a copy that nobody pushed meanwhile, shows what a script does not do.
      const whole = succeeded && this.memoryOf(attempt).lastMarker === attempt.marker;
      await this.duty.discardRules.recordDeclared(attempt, live.declaredRule, whole);
      if (declared.rewrites || whole) {
        await versions.recordDeclared(version, declared);
        await this.learnTriggers(version, live);
      }
      if (live.hasTriggers && !live.disabled) await this.push(client, attempt, {}, live);
    }).catch((error: unknown) => {
      // What a failure leaves undone is done before the copy's next trigger.
      if (!(error instanceof JenkinsError || error instanceof JobCannotRunHere)) throw error;
    });
    return defaults;
  }

  /** Takes away the triggers that an execution of no attempt has armed. Returns whether the job there is our copy. */
  removeTriggers(client: JenkinsClient, place: CopyLocation): Promise<boolean> {
    return this.exclusively(place, async () => {
      const live = await this.read(client, place);
      if (live?.stamp?.installationId !== this.duty.installation.id || live.stamp.jobId !== place.jobId) return false;
      if (live.hasTriggers && !live.disabled)
        await this.push(client, { ...place, versionId: live.stamp.versionId }, {}, live);
      return true;
    });
  }

  private async push(
    client: JenkinsClient,
    attempt: CopyLocation & Pick<Attempt, 'versionId'>,
    declare: JobCopySpec['declare'],
    old: LiveJob | null,
  ): Promise<void> {
    const { versions, installation, term } = this.duty;
    const { job, jobId, versionId } = attempt;
    const version = await versions.get(versionId);
    const recipe: JobCopySpec = {
      configXml: await versions.configXml(versionId),
      stamp: { installationId: installation.id, jobId, versionId, name: job, adopted: old?.stamp?.adopted },
      triggerToken: this.triggerToken(attempt),
      declare,
      mayRerun: version.policy.onLoss === 'rerun',
    };
    const memory = this.memoryOf(attempt);
    await this.waitForLastRunToBegin(client, attempt);
    let live = old;
    for (let tries = 0; tries < PUSH_TRIES; tries++) {
      const same = live?.stamp?.versionId === versionId ? live : null;
      if (same?.declared.rewrites && version.facts.kind === 'pipeline')
        await versions.recordDeclared(version, same.declared);
      if (same?.hasTriggers) await this.learnTriggers(version, same);
      const xml = await jobXmlThreads.run(await versions.tenantOf(jobId), 'makeCopy', recipe, same?.xml);
      if (!term.active) throw new NotLeader();
      await (live ? client.jobs.update(job, xml) : client.jobs.create(job, xml));
      Object.assign(memory, { lastMarker: undefined, rewriteBy: 0 });
      live = await this.read(client, attempt, xml);
      if (!live?.hasMarker) continue;
      if (live.dropped.length > 0)
        throw new JobCannotRunHere(
          `it lacks the plugin for ${clip(live.dropped.join(', '), 500)}, and would leave that out`,
        );
      Object.assign(memory, { recipe: digest(versionId, declare), shown: fingerprintOf(live.xml) });
      return;
    }
    throw new JenkinsError('garbled', 'the job did not stay as it was pushed');
  }

  /** The copy was pushed without triggers, so those that it has are its script's. */
  private async learnTriggers(version: JobVersion, live: LiveJob): Promise<void> {
    const { triggerIndex, term } = this.duty;
    if (version.facts.triggers.mayDeclare) await triggerIndex.recordDeclared(version, live.starts, term);
  }

  private async read(client: JenkinsClient, place: CopyLocation, sent?: string): Promise<LiveJob | null> {
    return this.parse(await client.jobs.config(place.job), place, sent);
  }

  private async parse(xml: string | null, { job, jobId }: CopyLocation, sent?: string): Promise<LiveJob | null> {
    return xml === null ? null : readLiveJob(await this.duty.versions.tenantOf(jobId), xml, job, sent);
  }

  private memoryOf(place: CopyLocation): CopyState {
    const ofController = this.memories.get(place.controllerId) ?? new Map<string, CopyState>();
    const memory = ofController.get(keyOf(place)) ?? { rewriteBy: 0 };
    this.memories.set(place.controllerId, ofController.set(keyOf(place), memory));
    return memory;
  }
}
