import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { type PushCause, readCause } from '../../builds/lifecycle/cause';
import { Problem } from '../../gateway/http/problem';
import { repositoryKey } from '../../jenkins/job-xml/facts/git-source';
import type { Job } from '../../jobs/job.entity';
import { noteProblem, repositoryDigest, triggersOfVersion } from '../../jobs/trigger-index/trigger-index';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { digest } from '../../platform/crypto/digest';
import { Database } from '../../platform/database/database';
import { InvalidInput } from '../../platform/text/invalid-input';
import { ThreadedModule } from '../../platform/threads/threaded-module';
import { portions } from '../../platform/util/sizes';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { BacklogFull } from '../flow-control/backlog-limiter';
import { type GitHost, gitHostOf, type PushDelivery } from './git-hosts';
import type { PushCriteria, PushMatch } from './match-push';
import { PushSecretsService } from './push-secrets.service';
import type * as tasks from './push-tasks';
import type { Push } from './read-push';
import { FIRINGS_PER_TRANSACTION, isAccepted, type TriggerFiring, TriggerSubmitter } from './trigger-submitter';
import type { PushDto } from './triggers.dto';

const RETRY_S = 60;
const JOBS_PER_TASK = 50;

const pushTasks = new ThreadedModule<typeof tasks>('intake/triggers/push-tasks');

function tooLarge(error: unknown): never {
  throw error instanceof InvalidInput ? Problem.field('body', error.message, 413, 'limit') : error;
}

/** If the jobs take too long together, each is judged alone, so that none loses its build by another's patterns. */
async function matchAll(tenant: string, jobs: PushCriteria[], push: Push): Promise<PushMatch[]> {
  try {
    return await pushTasks.run(tenant, 'matchPush', jobs, push);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    const problem = `its patterns are too slow: the push ${error.message}`;
    if (jobs.length === 1) return [{ reason: problem, problem }];
    const matches: PushMatch[] = [];
    for (const job of jobs) matches.push(...(await matchAll(tenant, [job], push)));
    return matches;
  }
}

const nothing = (message: string): PushDto => ({ message, builds: [], skipped: [] });

/** Turns what git hosts deliver into builds. Any instance does it, and they are committed before the answer. */
@Injectable()
export class PushTrigger {
  constructor(
    private readonly database: Database,
    private readonly secrets: PushSecretsService,
    private readonly versions: JobVersionsService,
    private readonly builds: BuildsRepository,
    private readonly triggerSubmitter: TriggerSubmitter,
    private readonly schedulingConfigService: SchedulingConfigService,
  ) {}

  async receive(tenant: string, delivery: PushDelivery, requestId: string): Promise<PushDto> {
    const provider = await this.verify(tenant, delivery);
    const isPush = provider.pushEvents.includes(delivery.header(provider.eventHeader));
    // Gitee's test is a made-up push.
    const push =
      isPush &&
      delivery.header('x-gitee-ping') !== 'true' &&
      (await pushTasks.runOrRefuse(tenant, 'readPush', delivery.body, delivery.isForm).catch(tooLarge));
    if (!push) return nothing('The secret is right. Only pushes start builds.');
    if ('errors' in push) throw Problem.fields(push.errors);
    const { ref, commit, pusher } = push;
    if (!commit) return nothing(`${ref} was deleted, so there is nothing to build.`);
    const jobs = await this.database.rows<Job>(
      `SELECT DISTINCT j.* FROM job_repositories r STRAIGHT_JOIN jobs j ON j.id = r.jobId
       WHERE r.repository IN (?) ORDER BY j.nameKey`,
      [push.urls.map((url) => repositoryDigest(tenant, url))],
    );
    if (jobs.length === 0)
      return nothing(`No job of "${tenant}" that polls or has a push trigger checks out ${push.urls[0]}.`);

    const id = (provider.deliveryHeader && delivery.header(provider.deliveryHeader).slice(0, 100)) || null;
    const skipped: PushDto['skipped'] = [];
    const firings: (TriggerFiring & { job: string })[] = [];
    const matches = await this.match(tenant, jobs, push);
    for (const [{ id: jobId, name: job }, match] of matches) {
      if ('reason' in match) skipped.push({ job, reason: match.reason });
      else {
        const cause = { provider: provider.name, repository: match.repository, ref, commit, pusher, delivery: id };
        const key = await this.keyOf(jobId, push, cause);
        firings.push({ job, jobId, key, cause: { push: cause }, at: delivery.now, requestId });
      }
    }
    // Afterwards, as a job's new build clears the problem that was noted for it.
    return this.fire(firings, skipped).finally(() => this.noteSlowPatterns(matches, ref, delivery.now));
  }

  private async match(tenant: string, jobs: Job[], push: Push): Promise<Map<Job, PushMatch>> {
    const matches = new Map<Job, PushMatch>();
    for (const some of portions(jobs, JOBS_PER_TASK, () => 1)) {
      const wants = [];
      for (const { versionId, name } of some) {
        const version = await this.versions.get(versionId);
        wants.push({ sources: version.facts.sources, filter: triggersOfVersion(version, name).pushFilter });
      }
      const found = await matchAll(tenant, wants, push);
      for (const [index, job] of some.entries()) matches.set(job, found[index] as PushMatch);
    }
    return matches;
  }

  /** Few people read a git host's log of its deliveries, so it is shown with the job's triggers too. */
  private async noteSlowPatterns(matches: Map<Job, PushMatch>, ref: string, at: Date): Promise<void> {
    for (const [{ id }, match] of matches) {
      if (!match.problem) continue;
      const outcome = 'reason' in match ? 'was not built' : 'was built whatever it changed';
      const message = `A push to ${ref} ${outcome}, as ${match.problem}. Write it without a repetition inside a repetition.`;
      await noteProblem(this.database, id, 'refused', { message, at });
    }
  }

  /** A tenant that is unknown, disabled or without a secret gets the answer of a wrong secret. */
  private async verify(tenant: string, delivery: PushDelivery): Promise<GitHost> {
    const provider = gitHostOf(delivery);
    if (!provider)
      throw new Problem(401, 'unauthorized', 'This address takes webhooks from GitHub, GitLab, Gitea and Gitee.');
    const secrets = await this.secrets.valid(tenant);
    const signed = { ...delivery };
    // Anyone may have sent it, so it doesn't take the tenant's turn.
    if (secrets.length > 0 && provider.signsJson && delivery.isForm)
      signed.body = Buffer.from(
        await pushTasks.runOrRefuse(`unsigned for ${tenant}`, 'jsonOf', delivery.body, true).catch(tooLarge),
      );
    if (secrets.some((secret) => provider.isSignedWith(signed, secret))) return provider;
    throw new Problem(
      401,
      'unauthorized',
      `The webhook's secret is not the push secret of this tenant. "jsched tenants push-secret NAME" sets one.`,
    );
  }

  /**
   * A push is known by what it did, as two webhooks and some providers' repeats give it several ids. But a ref that was
   * forced back can take the same step again, so a new delivery counts if the job has since built the step's start.
   */
  private async keyOf(jobId: number, { before }: Push, { repository, ref, commit, delivery }: PushCause) {
    const keyIn = (round: number) => digest('push', jobId, repositoryKey(repository), ref, before, commit, round);
    for (let round = 0; ; round++) {
      const built = await this.builds.findByRequestKey(keyIn(round));
      if (!built || (delivery && readCause(built).push?.delivery === delivery)) return keyIn(round);
      const [wentBack] = await this.database.rows(
        `SELECT id FROM builds FORCE INDEX (by_job) WHERE jobId = ? AND id > ? AND rebuildOf IS NULL
         AND JSON_VALUE(cause, '$.push.commit') = ? COLLATE utf8mb4_bin
         AND JSON_VALUE(cause, '$.push.ref') = ? COLLATE utf8mb4_bin LIMIT 1`,
        [jobId, built.id, before, ref],
      );
      if (!wentBack) return keyIn(round);
    }
  }

  private async fire(firings: (TriggerFiring & { job: string })[], skipped: PushDto['skipped']): Promise<PushDto> {
    const builds: PushDto['builds'] = [];
    let full: BacklogFull | undefined;
    const config = await this.schedulingConfigService.current();
    for (let from = 0; from < firings.length; from += FIRINGS_PER_TRANSACTION) {
      const batch = firings.slice(from, from + FIRINGS_PER_TRANSACTION);
      const outcomes = await this.database.transaction((tx) => this.triggerSubmitter.submit(tx, config, batch));
      for (const [index, fired] of outcomes.entries()) {
        const job = batch[index]?.job ?? '';
        if (isAccepted(fired))
          builds.push({ id: fired.build.id, job, number: fired.build.number, repeated: fired.replayed });
        else if (fired instanceof BacklogFull) full = fired;
        else skipped.push({ job, reason: typeof fired === 'string' ? fired : fired.message });
      }
    }
    // The provider shows the delivery as failed, and repeating it makes only the builds that are missing.
    if (full) throw full.retryAfter(RETRY_S);
    const made = builds.filter(({ repeated }) => !repeated).length;
    return { message: `${made} new ${made === 1 ? 'build' : 'builds'}.`, builds, skipped };
  }
}
