import { Injectable } from '@nestjs/common';
import { UploadsRepository } from '../../builds/files/uploads.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { BuildsRepository, type BuildToInsert } from '../../builds/lifecycle/builds.repository';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import { JobsRepository } from '../../jobs/jobs.repository';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Settings } from '../../platform/config/settings';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { BacklogQueries } from '../../queue/backlog.queries';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { BacklogLimiter } from '../flow-control/backlog-limiter';
import { newBuild } from './new-build';
import type { Submission } from './submission';
import { uploadIdsIn } from './submitted-files';

/** How many waiting builds one submission replaces, which keeps its transaction short. */
const MOST_REPLACED = 1000;

export interface AcceptedBuild {
  build: BuildWithJob;
  /** An earlier request with the same Idempotency-Key made the build. */
  replayed: boolean;
}

/** Stores a batch of submissions as queued builds, in the caller's transaction. */
@Injectable()
export class SubmissionWriter {
  constructor(
    private readonly jobs: JobsRepository,
    private readonly versions: JobVersionsService,
    private readonly builds: BuildsRepository,
    private readonly uploads: UploadsRepository,
    private readonly lifecycle: BuildLifecycle,
    private readonly backlog: BacklogQueries,
    private readonly backlogLimiter: BacklogLimiter,
    private readonly secrets: Secrets,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /**
   * Returns each submission's build, or why it is refused. `mayBeStored` says that an earlier try may have stored some
   * of them.
   */
  async store(
    tx: Transaction,
    config: SchedulingConfig,
    submissions: Submission[],
    mayBeStored: boolean,
  ): Promise<(AcceptedBuild | Problem)[]> {
    const takeRoom = await this.backlogLimiter.beginAccepting(
      tx,
      config,
      submissions.map(({ caller }) => caller.tenant),
    );
    const jobs = await this.jobs.lockByNames(
      tx,
      submissions.map(({ body }) => body.job),
    );
    const possiblyStored = submissions.filter(({ requestDigest }) => mayBeStored || requestDigest);
    const stored = await this.builds.findByRequests(tx, possiblyStored);
    const byId = await this.uploads.lockWhole(tx, uploadIdsIn(submissions));
    const uploads = { byId, limit: this.settings.env.JSCHED_FILE_LIMIT_BYTES };
    const fresh = new Map<string, BuildToInsert>();
    const made = new Set<Submission>();
    const refused = new Map<Submission, Problem>();
    const numberedJobs = new Set<Job>();
    const replacing = new Map<string, string>();
    const encrypt = (text: string) => this.secrets.encrypt(tx, text);
    for (const submission of submissions) {
      if (stored.has(submission.requestKey) || fresh.has(submission.requestKey)) continue;
      const job = jobs.get(jobNameKey(submission.body.job));
      try {
        if (job?.tenant !== submission.caller.tenant) throw unknownJob(submission.body.job);
        const version = await this.versions.get(job.versionId, tx);
        const build = await newBuild(submission, { job, version, config, uploads }, encrypt, this.clock.now());
        // Counts the build against the backlog limits, and throws if one of them is reached. A child is exempt, as the
        // backlog may wait for the slot of the parent that waits for it.
        if (!submission.start?.awaited) takeRoom({ key: build.lane, tenant: job.tenant, version }, build.requires);
        job.nextNumber++;
        fresh.set(submission.requestKey, { row: build, job, version });
        if (version.policy.concurrency?.replace) replacing.set(`${job.id} ${build.groupKey}`, submission.requestKey);
        made.add(submission);
        numberedJobs.add(job);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        refused.set(submission, error);
      }
    }
    await this.jobs.saveNumbers(tx, numberedJobs);
    const inserted = await this.builds.insert(tx, [...fresh.values()]);
    for (const build of inserted) stored.set(build.requestKey, build);
    if (byId.size > 0) await this.uploads.addUses(tx, inserted);
    for (const key of replacing.values()) await this.replaceOlder(tx, stored.get(key) as BuildWithJob);
    return submissions.map((submission) => {
      const build = stored.get(submission.requestKey);
      const problem = refused.get(submission);
      if (problem || build?.requestDigest !== submission.requestDigest) return problem ?? keyReused();
      return { build, replayed: submission.requestDigest !== null && !made.has(submission) };
    });
  }

  private async replaceOlder(tx: Transaction, newest: BuildWithJob): Promise<void> {
    for (const { id } of await this.backlog.olderOfJobInGroup(tx, newest, MOST_REPLACED))
      await this.lifecycle.dismiss(tx, id, `replaced by build ${newest.id}`);
  }
}

const unknownJob = (name: string) =>
  Problem.field('job', `names "${name}", and there is no such job; save it first`, 404, 'not_found');

const keyReused = () =>
  Problem.field(
    'Idempotency-Key',
    'was used for another request; use a new key for each build',
    422,
    'idempotency_key_reused',
  );
