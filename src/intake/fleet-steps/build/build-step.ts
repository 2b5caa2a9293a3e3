import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { UploadsService } from '../../../builds/files/uploads.service';
import { MAX_FILES } from '../../../builds/lifecycle/build-files';
import { EventCenter } from '../../../events/event-center';
import { Problem } from '../../../gateway/http/problem';
import type { Job } from '../../../jobs/job.entity';
import { parametersInput } from '../../../jobs/parameters';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { digest } from '../../../platform/crypto/digest';
import { Clock } from '../../../platform/database/clock';
import { shareConfigurationLock } from '../../../platform/database/locks';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import { listed } from '../../../platform/text/words';
import { buildsReceivedPayload } from '../../../queue/lane';
import type { SchedulingConfig } from '../../../queue/scheduling-config';
import { SchedulingConfigService } from '../../../queue/scheduling-config.service';
import type { Submission } from '../../submission/submission';
import { SubmissionWriter } from '../../submission/submission-writer';
import { type Asker, type FleetStep, type Question, type Reply, StepFailure } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { NamedJobs } from '../named-jobs';
import type { ChildBuild } from './child-build.entity';
import { ChildBuildsQueries } from './child-builds.queries';
import { ChildBuildsRepository } from './child-builds.repository';
import { ChildFollower } from './child-follower';
import { passedParameter, valuesForChild, withSecretsOf } from './child-parameters';
import { builtRevision, revisionForChild } from './passed-revision';

const args = z.object({
  job: z.string().max(1000),
  parameters: z.array(passedParameter).max(1000).default([]),
  wait: z.boolean().default(true),
  waitForStart: z.boolean().default(false),
  quietPeriod: z.int().nullish(),
  /** From a post-build trigger: the parent's results that meet its condition. */
  afterResults: z.array(z.string().max(20)).max(5).optional(),
  revision: builtRevision.optional(),
});
type Args = z.infer<typeof args>;

type Link = Omit<ChildBuild, 'id' | 'childId'>;

/** The step `build`, and freestyle's Parameterized Trigger: makes a build in the asker's tenant, once for each question. */
@Injectable()
export class BuildStep implements FleetStep<Args> {
  readonly name = 'build';
  readonly args = args;

  constructor(
    steps: FleetSteps,
    private readonly follower: ChildFollower,
    private readonly children: ChildBuildsRepository,
    private readonly queries: ChildBuildsQueries,
    private readonly namedJobs: NamedJobs,
    private readonly versions: JobVersionsService,
    private readonly uploads: UploadsService,
    private readonly writer: SubmissionWriter,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {
    steps.register(this);
  }

  replies = (term: Term, questions: Question[]): Promise<Map<number, Reply>> => this.follower.replies(term, questions);
  end = (tx: Transaction, question: Question): Promise<void> => this.follower.end(tx, question);

  async begin(term: Term, question: Question, given: Args, asker: Asker): Promise<void> {
    // The question of an attempt that was given up makes nothing: the build's next attempt may ask the same.
    if (!question.heard || question.stopped || (await this.queries.ofQuestions([question.id])).length > 0) return;
    // Its child may exist or have run, and the step no longer has the parameters for another.
    if (question.told !== null)
      throw new StepFailure(
        `Jenkins Scheduler: its database was restored, and does not know the build of ${given.job} that this step made`,
      );
    const job = await this.namedJobs.find(given.job, asker);
    if (!job) throw new StepFailure(`No item named ${given.job} found`);
    const version = await this.versions.get(job.versionId);
    const {
      values,
      files: encoded,
      passwords,
      dropped,
    } = valuesForChild(withSecretsOf(asker, given.parameters), version);
    const [issue] = parametersInput.safeParse(values).error?.issues ?? [];
    if (issue) throw new StepFailure(`Invalid parameter value: ${[...issue.path, issue.message].join(' ')}`);
    const revision =
      given.revision &&
      (await revisionForChild(
        given.revision,
        { job, version, configXml: await this.versions.configXml(version.id) },
        values,
      ));
    const files = await this.storeFiles(job.tenant, encoded);
    const until = given.waitForStart ? 'started' : given.wait ? 'ended' : 'queued';
    const { build: parent } = asker;
    const results = until === 'queued' && given.afterResults;
    const after = results && { id: parent.id, jobId: parent.jobId, attempt: asker.attempt.number, results };
    const link: Link = {
      parentId: parent.id,
      attemptId: question.attemptId,
      questionId: question.id,
      jobId: job.id,
      // Without the passwords, which a rotated credential changes, and of which no digest is to be stored.
      // A post-build trigger's child never starts if its parent is rerun, so there is nothing to take over.
      request: after
        ? null
        : digest(
            Object.entries({ ...values, ...files })
              .filter(([name]) => !passwords.includes(name))
              .sort(([a], [b]) => (a < b ? -1 : 1)),
          ),
      until,
      stopsChild: until !== 'queued',
      note: [
        `Scheduling project: ${job.name.replaceAll('/', ' » ')}`,
        ...(dropped.length > 0
          ? [`${job.name} does not declare ${listed(dropped, 10)}, and so does not get that.`]
          : []),
      ].join('\n'),
    };
    const config = await this.schedulingConfig.current();
    const ofParent = until === 'queued' ? 0 : Math.min(parent.priority, config.quotaOf(parent.tenant).maxPriority);
    const key = digest('child', parent.id, question.key);
    const submission: Submission = {
      caller: { tenant: parent.tenant, name: 'trigger:parent' },
      body: {
        job: job.name,
        parameters: values,
        files,
        requires: {},
        priority: Math.max(config.defaultPriorityOf(parent.tenant, version), ofParent),
        callbackUrl: null,
        requestedBy: parent.requestedBy,
        metadata: {},
      },
      requestId: parent.requestId,
      requestKey: key,
      requestDigest: key,
      rebuildOf: null,
      cause: { parent: { id: parent.id, job: parent.job, number: parent.number }, revision },
      inherited: { defaults: {}, passwords },
      originAt: parent.originAt ?? parent.createdAt,
      start: {
        ...(until !== 'queued' && { awaited: true }),
        ...(after && { after }),
        ...((given.quietPeriod ?? 0) > 0 && { notBefore: this.clock.in((given.quietPeriod ?? 0) * 1000).getTime() }),
      },
    };
    await term.transaction(async (tx) => {
      if (after || !(await this.takeOver(tx, link, job))) await this.submit(tx, config, link, submission);
    });
  }

  /** Returns the `files` of the child's submission. The same bytes get the same id, so this can be repeated. */
  private async storeFiles(tenant: string, encoded: [name: string, base64: string][]): Promise<Record<string, string>> {
    if (encoded.length > MAX_FILES) throw new StepFailure(`A build can be given at most ${MAX_FILES} files`);
    const ids: [string, string][] = [];
    for (const [name, base64] of encoded) {
      const invalid = (why: string) => new StepFailure(`Invalid parameter value: ${name} ${why}`);
      if (!z.base64().safeParse(base64.replace(/\s/g, '')).success)
        throw invalid('is a file parameter, and its value is not Base64');
      const { id } = await this.uploads.store(tenant, '', [Buffer.from(base64, 'base64')]).catch((error: unknown) => {
        throw error instanceof Problem && error.status === 413 ? invalid(`is too large. ${error.message}`) : error;
      });
      ids.push([name, id]);
    }
    return Object.fromEntries(ids);
  }

  /** Gives the step the child that an earlier attempt of its build made with the same values, if there is one. */
  private async takeOver(tx: Transaction, link: Link, job: Job): Promise<boolean> {
    const earlier = await this.queries.ofOtherAttempts(tx, link.parentId, link.attemptId, job.id);
    const same = earlier.find(({ request }) => request === link.request);
    if (same) {
      const note = `${link.note}\nAn earlier attempt of this build has already started ${job.name} #${same.number}.`;
      await this.children.update(tx, same.id, { ...link, note });
      return true;
    }
    const once = earlier.find(({ onLoss }) => onLoss === 'never');
    if (!once) return false;
    throw new StepFailure(
      `An earlier attempt of this build started ${job.name} #${once.number} with other parameters, and that job never runs twice.`,
    );
  }

  private async submit(tx: Transaction, config: SchedulingConfig, link: Link, submission: Submission): Promise<void> {
    const { restoredAt } = await shareConfigurationLock(tx);
    const mayRepeat = Boolean(submission.originAt && restoredAt && submission.originAt <= restoredAt);
    const [outcome] = await this.writer.store(tx, config, [{ ...submission, mayRepeat }], true);
    if (!outcome || outcome instanceof Problem)
      throw new StepFailure(`Failed to trigger build of ${submission.body.job}: ${outcome?.message}`);
    const { build, replayed } = outcome;
    await this.children.insert(tx, { ...link, childId: build.id });
    if (replayed) return;
    tx.afterCommit(() => {
      this.events.record('metric.accepted', { tenant: build.tenant });
      this.events.emit('build.received', buildsReceivedPayload([build]));
    });
  }
}
