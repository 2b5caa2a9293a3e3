import { Injectable } from '@nestjs/common';
import { DamagedUpload, UploadsService } from '../../builds/files/uploads.service';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import type { Build } from '../../builds/lifecycle/build.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { EventCenter } from '../../events/event-center';
import { activeBackoff, BackoffsService } from '../../fleet/controllers/backoffs.service';
import { ALL_JOBS } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { runsPart } from '../../fleet/hook/hook-features';
import { HookLoader } from '../../fleet/hook/hook-loader';
import { PollSchedule } from '../../health/poll-schedule';
import type { FileTrigger } from '../../jenkins/client/file-trigger';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { TriggerRequest } from '../../jenkins/client/job-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { missingToMoveOn, whyFeatureIsMissing } from '../../jobs/feature-fit';
import { asksForNodes, type BuildRequirements, parameterLabelOf } from '../../jobs/node-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Clock } from '../../platform/database/clock';
import { CommitUnconfirmed } from '../../platform/database/database-errors';
import { PerTerm } from '../../platform/leadership/per-term';
import { NotLeader, type Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { Restarted } from '../history/copy-history';
import { FleetHistory } from '../history/fleet-history';
import { CopyInUse, RunsInTheWay } from '../history/runs-in-the-way';
import { WarmUpSupervisor } from '../workspaces/warm-up-supervisor';
import { JobCannotRunHere, JobSync } from './job-sync';
import { whyNoLongerDue } from './post-build-condition';
import { causeOfRefusal, RefusalHandler } from './refusal-handler';
import type { TriggerValues } from './trigger-values';
import { TriggerValuesResolver } from './trigger-values-resolver';
import { UnsentTriggers } from './unsent-triggers';

/** About how long Jenkins takes from a trigger to its executor. */
const EXPECTED_START_MS = 30;

/**
 * Starts on Jenkins the attempts that the dispatcher has placed: brings the job's copy up to date, and sends the
 * trigger. From then on, `PollRunner` polls the controller and `ControllerReconciler` follows the attempt.
 */
@Injectable()
export class AttemptStarter {
  /** Attempt ids. */
  private readonly underWay = new PerTerm(() => new Set<number>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly lifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
    private readonly versions: JobVersionsService,
    private readonly fleet: FleetService,
    private readonly hook: HookLoader,
    private readonly warmUps: WarmUpSupervisor,
    private readonly triggerValues: TriggerValuesResolver,
    private readonly uploads: UploadsService,
    private readonly jobSync: JobSync,
    private readonly history: FleetHistory,
    private readonly inTheWay: RunsInTheWay,
    private readonly refusals: RefusalHandler,
    private readonly unsent: UnsentTriggers,
    private readonly backoffs: BackoffsService,
    private readonly polls: PollSchedule,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'starting attempts', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('build.execute', this.loop.wake);
  }

  /** The ids of the attempts that are being started. Nothing can be concluded from the absence of their executions. */
  startingAttemptIds(term: Term): Set<number> {
    return new Set([...this.underWay.of(term), ...this.unsent.attemptIds]);
  }

  private async runOnce(term: Term): Promise<void> {
    const underWay = this.underWay.of(term);
    const known = this.startingAttemptIds(term);
    for (const attempt of await this.attempts.findOpen({ unsent: true })) {
      if (known.has(attempt.id)) continue;
      underWay.add(attempt.id);
      void this.loop
        .start(this.terminator.asRetryItem(term, attempt.buildId, 'start it'), () =>
          this.jobSync.exclusively(term, attempt, () => this.start(term, attempt)),
        )
        .finally(() => underWay.delete(attempt.id));
    }
  }

  private async start(term: Term, attempt: Attempt): Promise<void> {
    if (!term.working) return;
    const controller = await this.fleet.get(attempt.controllerId);
    if (!controller) return;
    const withdraw = (why: string) =>
      this.close(term, attempt, { kind: 'withdrawn', reason: `${controller.name} ${why}` });
    const now = this.clock.now();
    const backoff = activeBackoff(controller, ALL_JOBS, now) ?? activeBackoff(controller, attempt.versionId, now);
    if (backoff) return withdraw(`is left alone, as ${backoff.reason}`);
    if (controller.state !== 'up') return withdraw(`is ${controller.state}`);
    if (!controller.approved) return withdraw("waits for an operator's approval");
    const client = this.fleet.client(controller);
    const [build, version] = await Promise.all([
      this.builds.findBatched(attempt.buildId),
      this.versions.get(attempt.versionId),
    ]);
    if (build?.status !== 'starting' || build.attempt !== attempt.number) return;
    if (await this.stopIfNoLongerDue(term, build)) return;
    if (!(await this.warmUps.yieldTo(term, attempt, controller)))
      return withdraw('was slow to end a warm-up of the job');
    const needsSetUp = asksForNodes({ version, parameterLabel: parameterLabelOf(version, build.requires) });
    if (needsSetUp && controller.nodes?.setUp.state === 'pending')
      return withdraw('is having its built-in node set up');
    let trigger: TriggerValues;
    let begun: FileTrigger | undefined;
    let numbered: boolean;
    try {
      await this.hook.beforeWork(term, controller);
      // The build may have been placed while it was not known what the hook would do there.
      const hooked = (await this.fleet.get(controller.id)) ?? controller;
      const mustStay = !missingToMoveOn(controller, version) && missingToMoveOn(hooked, version);
      if (mustStay || whyFeatureIsMissing(hooked, version))
        return await withdraw('turned out to lack a part of the hook');
      numbered = runsPart(hooked, 'history');
      trigger = await this.triggerValues.resolve(attempt, build, numbered);
      if (version.facts.openParameters && (build.secretParameters || build.files)) {
        const ending = await this.triggerValues.learnTypes(term, client, attempt, build, trigger);
        if (ending) return await this.close(term, attempt, ending);
        trigger = await this.triggerValues.resolve(attempt, build, numbered);
      }
      await this.jobSync.prepare(term, client, attempt, trigger);
      // The set-up is in the memory of one Jenkins process, and no poll may have seen a restart yet.
      const session = needsSetUp ? controller.session : undefined;
      if (numbered) await this.history.beforeTrigger(term, controller, attempt, build, version.facts, session);
      else if (needsSetUp && (await client.controller.session()) !== session) throw new Restarted();
      if (trigger.files.length > 0) begun = await this.sendFiles(term, client, attempt, trigger);
    } catch (error) {
      if (error instanceof DamagedUpload)
        return this.close(term, attempt, { kind: 'refused', reason: error.message, last: true });
      if (error instanceof Restarted) {
        this.polls.pollSoon(controller.id);
        return withdraw('restarted before its trigger was sent');
      }
      if (error instanceof CopyInUse) {
        await this.inTheWay.waitFor(term, attempt, error);
        return withdraw(`can't take it yet, as ${error.message}`);
      }
      if (!(error instanceof JenkinsError || error instanceof JobCannotRunHere)) throw error;
      return this.close(term, attempt, await this.refusals.recordRefusal(term, attempt, error));
    }
    if (term.closing) return begun?.abandon();
    const before = performance.now();
    const queueId = await term.finishBeforeHandover(
      this.send(
        term,
        client,
        attempt,
        controller.session,
        { values: trigger.values, begun },
        numbered ? build.number : null,
      ).finally(() => begun?.abandon()),
    );
    if (queueId === null) return;
    this.jobSync.noteTriggered(term, attempt, version, queueId);
    this.polls.expectStart(controller.id, before, EXPECTED_START_MS);
    if (version.facts.openParameters) await this.jobSync.waitForLastRunToBegin(term, client, attempt);
  }

  private async stopIfNoLongerDue(term: Term, { id, requires }: Build): Promise<boolean> {
    const after = (JSON.parse(requires) as BuildRequirements).start?.after;
    const parent = after && (await this.builds.findBatched(after.id));
    const why = after && parent && whyNoLongerDue(after, parent);
    if (why) await term.step(id, (tx) => this.lifecycle.stop(tx, id, why));
    return Boolean(why);
  }

  /** The files go before the trigger is claimed. So if the upload breaks off, the attempt is known not to have started. */
  private async sendFiles(term: Term, client: JenkinsClient, { job }: Attempt, { files }: TriggerValues) {
    const { uploads } = this;
    const begun = client.jobs.beginTrigger(
      job,
      files.map(({ parameter, name, stored }) => ({
        parameter,
        name,
        async *read() {
          for await (const bytes of uploads.read(stored)) {
            if (!term.working) throw new NotLeader();
            yield bytes;
          }
        },
      })),
    );
    await begun.filesSent;
    return begun;
  }

  /** The only place where an attempt's trigger leaves. Returns its queue item's id, if it is known to have one. */
  private async send(
    term: Term,
    client: JenkinsClient,
    attempt: Attempt,
    session: string | null,
    request: Pick<TriggerRequest, 'values' | 'begun'>,
    announcedNumber: number | null,
  ): Promise<number | null> {
    const { buildId, job, marker } = attempt;
    const sentAt = this.clock.now();
    const markUnsent = (reason: string) => this.unsent.add(attempt, sentAt, reason);
    const claimed = await term
      .step(buildId, (tx) => this.lifecycle.claimTrigger(tx, attempt, session, sentAt, announcedNumber))
      .catch((error: unknown) => {
        if (error instanceof CommitUnconfirmed) markUnsent('the database went away before its trigger was sent');
        throw error;
      });
    if (!claimed) return null;
    if (!term.active) {
      markUnsent('the lease ran out before its trigger was sent');
      return null;
    }
    try {
      const queueId = await client.jobs.trigger(job, { marker, token: this.jobSync.triggerToken(attempt), ...request });
      await term.step(buildId, (tx) => this.lifecycle.updateAttempt(tx, attempt, { queueId }));
      return queueId;
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      if (error.hadNoEffect) {
        try {
          await this.close(term, attempt, await this.refusals.recordRefusal(term, attempt, error));
        } catch (failure) {
          markUnsent(`${attempt.controller} did not take it: ${error.message}`);
          throw failure;
        }
        return null;
      }
      const reason = `its trigger got ${error.message} from ${attempt.controller}, and may still arrive`;
      await term.step(buildId, (tx) => this.lifecycle.updateAttempt(tx, attempt, { reason }));
      await this.backoffs.recordFailure(term, attempt, 'controller', causeOfRefusal(error).reason);
      this.polls.pollSoon(attempt.controllerId);
      return null;
    }
  }

  private async close(term: Term, attempt: Attempt, ending: AttemptEnding): Promise<void> {
    await term.step(attempt.buildId, (tx) => this.lifecycle.closeAttempt(tx, attempt, ending));
  }
}
