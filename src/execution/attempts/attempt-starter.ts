import { recordedDefaults } from '../../builds/lifecycle/build-parameters.service';
import type { BuildWithJob } from '../../builds/lifecycle/build-presenter';
import { readCause } from '../../builds/lifecycle/cause';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { ALL_JOBS } from '../../fleet/controllers/controller.entity';
import { activeBackoff } from '../../fleet/controllers/backoffs.service';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import type { Retries } from '../../platform/loops/retries';
import { CommitUnconfirmed } from '../../platform/database/database-errors';
import { firstCheckoutBefore } from './commit-tracker';
import { JobSync, JobCannotRunHere } from './job-sync';
import type { Duty } from './duty';
import { JenkinsfileReader } from './jenkinsfile-reader';
import { causeOfRefusal, refusal } from './refusal-handler';
import { type TriggerValues, triggerValues } from './trigger-values';

/** About how long Jenkins takes from a trigger to its executor. */
const FIRST_LOOK_MS = 30;

/** Takes reserved attempts to Jenkins. */
export class AttemptStarter {
  private readonly underWay = new Set<number>();
  private readonly jenkinsfiles: JenkinsfileReader;

  constructor(
    private readonly duty: Duty,
    private readonly jobSync: JobSync,
  ) {
    this.jenkinsfiles = new JenkinsfileReader(duty);
  }

  /** The attempts being worked on. Nothing can be concluded from the absence of their executions. */
  starting(): Set<number> {
    return new Set([...this.underWay, ...this.duty.unsent.attemptIds]);
  }

  async run(retries: Retries): Promise<void> {
    const { term, builds, broken } = this.duty;
    const known = this.starting();
    for (const attempt of await builds.openAttempts({ unsent: true })) {
      if (known.has(attempt.id)) continue;
      this.underWay.add(attempt.id);
      void retries
        .start(broken.asLoopItem(term, attempt.buildId, 'start it'), () =>
          this.jobSync.exclusively(attempt, () => this.start(attempt)),
        )
        .finally(() => this.underWay.delete(attempt.id));
    }
  }

  private async start(attempt: Attempt): Promise<void> {
    const { term, fleet, builds, versions, clock } = this.duty;
    if (!term.working) return;
    const controller = await fleet.get(attempt.controllerId);
    if (!controller) return;
    const hold =
      activeBackoff(controller, ALL_JOBS, clock.now()) ?? activeBackoff(controller, attempt.versionId, clock.now());
    if (controller.state !== 'up' || hold) {
      const why = hold ? `is left alone, as ${hold.reason}` : `is ${controller.state}`;
      return this.close(attempt, { kind: 'withdrawn', reason: `${controller.name} ${why}` });
    }
    if (!controller.approved)
      return this.close(attempt, { kind: 'withdrawn', reason: `${controller.name} waits for an operator's approval` });
    const client = fleet.client(controller);
    const [build, version] = await Promise.all([builds.findBatched(attempt.buildId), versions.get(attempt.versionId)]);
    if (build?.status !== 'starting' || build.attempt !== attempt.number) return;
    if (!(await this.duty.warmer.yieldTo(attempt, controller)))
      return this.close(attempt, {
        kind: 'withdrawn',
        reason: `${controller.name} was slow to end a warm-up of the job`,
      });
    let trigger = await this.triggerValuesOf(attempt, build);
    try {
      if (version.facts.openParameters && build.secretParameters) {
        const ending = await this.learnTypes(client, attempt, build, trigger);
        if (ending) return await this.close(attempt, ending);
        trigger = await this.triggerValuesOf(attempt, build);
      }
      await this.jobSync.prepare(client, attempt, trigger.declare);
    } catch (error) {
      if (!(error instanceof JenkinsError || error instanceof JobCannotRunHere)) throw error;
      return this.close(attempt, await refusal(this.duty, attempt, error));
    }
    if (term.closing) return;
    const before = performance.now();
    const queueId = await term.finishBeforeHandover(this.send(client, attempt, controller.session, trigger.values));
    if (queueId === null) return;
    this.jobSync.noteTriggered(attempt, version, queueId);
    this.duty.monitor.expectStart(controller.id, before, FIRST_LOOK_MS);
    if (version.facts.openParameters) await this.jobSync.waitForLastRunToBegin(client, attempt);
  }

  private async triggerValuesOf(attempt: Attempt, build: BuildWithJob): Promise<TriggerValues> {
    const { versions, parameters, settings } = this.duty;
    const version = await versions.get(attempt.versionId);
    const values = { given: parameters.submittedValues(build), defaults: recordedDefaults(build) };
    const { push } = readCause(build);
    const pushPin = push && (await jobXmlThreads.run(build.tenant, 'pinValues', version.facts.sources, push));
    const first = await firstCheckoutBefore(this.duty, attempt);
    const rerunPin =
      first &&
      (await jobXmlThreads.run(
        build.tenant,
        'rerunPinOf',
        await versions.configXml(version.id),
        { ...values.defaults, ...values.given },
        { commit: first.commitId, branch: first.branch },
      ));
    return triggerValues(build, values, version, settings.publicUrl, { ...pushPin, ...rerunPin });
  }

  /** Finds out which of the build's hidden values are passwords, and shows the others. */
  private async learnTypes(
    client: JenkinsClient,
    attempt: Attempt,
    build: BuildWithJob,
    trigger: TriggerValues,
  ): Promise<AttemptEnding | undefined> {
    const { term, versions, parameters } = this.duty;
    const before = await versions.get(attempt.versionId);
    const ending = await this.jenkinsfiles.learnTypes(
      client,
      attempt,
      before,
      parameters.untypedNames(build, before),
      trigger,
    );
    const version = await versions.get(attempt.versionId);
    await term.step(build.id, (tx) => parameters.recordRunValues(tx, build.id, version));
    return ending;
  }

  /** The only place where a trigger leaves. Returns its queue item's id, if it is known to have one. */
  private async send(
    client: JenkinsClient,
    attempt: Attempt,
    session: string | null,
    values: Record<string, string>,
  ): Promise<number | null> {
    const { term, lifecycle, holds, clock } = this.duty;
    const sentAt = clock.now();
    const unsent = (reason: string) => this.duty.unsent.add(attempt, sentAt, reason);
    const claimed = await term
      .step(attempt.buildId, (tx) => lifecycle.claimTrigger(tx, attempt, session, sentAt))
      .catch((error: unknown) => {
        if (error instanceof CommitUnconfirmed) unsent('the database went away before its trigger was sent');
        throw error;
      });
    if (!claimed) return null;
    if (!term.active) {
      unsent('the lease ran out before its trigger was sent');
      return null;
    }
    try {
      const queueId = await client.jobs.trigger(attempt.job, {
        marker: attempt.marker,
        token: this.jobSync.triggerToken(attempt),
        values,
      });
      await term.step(attempt.buildId, (tx) => lifecycle.updateAttempt(tx, attempt, { queueId }));
      return queueId;
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      if (error.hadNoEffect) {
        try {
          await this.close(attempt, await refusal(this.duty, attempt, error));
        } catch (failure) {
          unsent(`${attempt.controller} did not take it: ${error.message}`);
          throw failure;
        }
        return null;
      }
      const reason = `its trigger got ${error.message} from ${attempt.controller}, and may still arrive`;
      await term.step(attempt.buildId, (tx) => lifecycle.updateAttempt(tx, attempt, { reason }));
      await holds.recordFailure(
        term,
        attempt.controllerId,
        attempt.versionId,
        'controller',
        causeOfRefusal(error).reason,
      );
      this.duty.monitor.pollSoon(attempt.controllerId);
      return null;
    }
  }

  private async close(attempt: Attempt, ending: AttemptEnding): Promise<void> {
    const { term, lifecycle } = this.duty;
    await term.step(attempt.buildId, (tx) => lifecycle.closeAttempt(tx, attempt, ending));
  }
}
