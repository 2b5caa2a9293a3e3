import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { type PushCause, readCause } from '../../builds/lifecycle/cause';
import { Problem } from '../../gateway/http/problem';
import { repositoryKey } from '../../jenkins/job-xml/facts/git-source';
import type { Job } from '../../jobs/job.entity';
import { repositoryDigest, triggersOfVersion } from '../../jobs/trigger-index/trigger-index';
import { TriggerIndexRepository } from '../../jobs/trigger-index/trigger-index.repository';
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
import type * as pushWorker from './push.worker';
import type { Push } from './read-push';
import { FIRINGS_PER_TRANSACTION, isAccepted, type TriggerFiring, TriggerSubmitter } from './trigger-submitter';
import type { PushDto } from './triggers.dto';
import { TriggersQueries } from './triggers.queries';

const RETRY_S = 60;
const JOBS_PER_THREAD_CALL = 50;

const pushThreads = new ThreadedModule<typeof pushWorker>('intake/triggers/push.worker');

function tooLarge(error: unknown): never {
  throw error instanceof InvalidInput ? Problem.field('body', error.message, 413, 'limit') : error;
}

/**
 * If the jobs take too long together, each is matched alone, so that no job loses its build to another's slow patterns.
 */
async function matchAll(tenant: string, jobs: PushCriteria[], push: Push): Promise<PushMatch[]> {
  try {
    return await pushThreads.run(tenant, 'matchPush', jobs, push);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    const problem = `its patterns are too slow: the push ${error.message}`;
    if (jobs.length === 1) return [{ reason: problem, problem }];
    const matches: PushMatch[] = [];
    for (const job of jobs) matches.push(...(await matchAll(tenant, [job], push)));
    return matches;
  }
}

const noBuilds = (message: string): PushDto => ({ message, builds: [], skipped: [] });

/** Turns git hosts' push webhooks into builds, on any instance. The builds are committed before the answer. */
@Injectable()
export class PushTrigger {
  constructor(
    private readonly database: Database,
    private readonly queries: TriggersQueries,
    private readonly triggerIndex: TriggerIndexRepository,
    private readonly secrets: PushSecretsService,
    private readonly versions: JobVersionsService,
    private readonly builds: BuildsRepository,
    private readonly submitter: TriggerSubmitter,
    private readonly schedulingConfig: SchedulingConfigService,
  ) {}

  async receive(tenant: string, delivery: PushDelivery, requestId: string): Promise<PushDto> {
    const host = await this.verify(tenant, delivery);
    const isPush = host.pushEvents.includes(delivery.header(host.eventHeader));
    // Gitee's test is a made-up push.
    const push =
      isPush &&
      delivery.header('x-gitee-ping') !== 'true' &&
      (await pushThreads.runOrRefuse(tenant, 'readPush', delivery.body, delivery.isForm).catch(tooLarge));
    if (!push) return noBuilds('The secret is right. Only pushes start builds.');
    if ('errors' in push) throw Problem.fields(push.errors);
    const { ref, commit, pusher } = push;
    if (!commit) return noBuilds(`${ref} was deleted, so there is nothing to build.`);
    const jobs = await this.queries.jobsWatching(push.urls.map((url) => repositoryDigest(tenant, url)));
    if (jobs.length === 0)
      return noBuilds(`No job of "${tenant}" that polls or has a push trigger checks out ${push.urls[0]}.`);

    const id = (host.deliveryHeader && delivery.header(host.deliveryHeader).slice(0, 100)) || null;
    const skipped: PushDto['skipped'] = [];
    const firings: (TriggerFiring & { job: string })[] = [];
    const matches = await this.match(tenant, jobs, push);
    for (const [{ id: jobId, name: job }, match] of matches) {
      if ('reason' in match) skipped.push({ job, reason: match.reason });
      else {
        const cause = { provider: host.name, repository: match.repository, ref, commit, pusher, delivery: id };
        const key = await this.keyOf(jobId, push, cause);
        firings.push({ job, jobId, key, cause: { push: cause }, at: delivery.now, requestId });
      }
    }
    // Slow patterns are noted last, as a job's new build clears the problem that was noted for the job.
    return this.fire(firings, skipped).finally(() => this.noteSlowPatterns(matches, ref, delivery.now));
  }

  private async match(tenant: string, jobs: Job[], push: Push): Promise<Map<Job, PushMatch>> {
    const matches = new Map<Job, PushMatch>();
    for (const some of portions(jobs, JOBS_PER_THREAD_CALL, () => 1)) {
      const criteria = [];
      for (const { versionId, name } of some) {
        const version = await this.versions.get(versionId);
        criteria.push({ sources: version.facts.sources, filter: triggersOfVersion(version, name).pushFilter });
      }
      const found = await matchAll(tenant, criteria, push);
      for (const [index, job] of some.entries()) matches.set(job, found[index] as PushMatch);
    }
    return matches;
  }

  /** Few people read a git host's log of its deliveries, so a slow pattern is shown with the job's triggers too. */
  private async noteSlowPatterns(matches: Map<Job, PushMatch>, ref: string, at: Date): Promise<void> {
    for (const [{ id }, match] of matches) {
      if (!match.problem) continue;
      const outcome = 'reason' in match ? 'was not built' : 'was built whatever it changed';
      const message = `A push to ${ref} ${outcome}, as ${match.problem}. Write it without a repetition inside a repetition.`;
      await this.triggerIndex.saveProblem(this.database, { jobId: id, kind: 'refused', message, at });
    }
  }

  /** A tenant that is unknown, disabled or without a secret gets the answer of a wrong secret. */
  private async verify(tenant: string, delivery: PushDelivery): Promise<GitHost> {
    const host = gitHostOf(delivery);
    if (!host)
      throw new Problem(401, 'unauthorized', 'This address takes webhooks from GitHub, GitLab, Gitea and Gitee.');
    const secrets = await this.secrets.valid(tenant);
    const signed = { ...delivery };
    // Anyone may have sent the body, so reading it doesn't take the tenant's turn at the threads.
    if (secrets.length > 0 && host.signsJson && delivery.isForm)
      signed.body = Buffer.from(
        await pushThreads.runOrRefuse(`unsigned for ${tenant}`, 'jsonOf', delivery.body, true).catch(tooLarge),
      );
    if (secrets.some((secret) => host.isSignedWith(signed, secret))) return host;
    throw new Problem(
      401,
      'unauthorized',
      `The webhook's secret is not the push secret of this tenant. "jsched tenants push-secret NAME" sets one.`,
    );
  }

  /**
   * The request key of a push's build. It is made from the ref and its two commits, as two webhooks, and some git
   * hosts' repeats, give one push several delivery ids. But a ref that was forced back can move between the same
   * commits again, so a new delivery gets a new key if the job has built the `before` commit in between.
   */
  private async keyOf(jobId: number, { before }: Push, { repository, ref, commit, delivery }: PushCause) {
    const keyIn = (round: number) => digest('push', jobId, repositoryKey(repository), ref, before, commit, round);
    for (let round = 0; ; round++) {
      const built = await this.builds.findByRequestKey(keyIn(round));
      if (!built || (delivery && readCause(built).push?.delivery === delivery)) return keyIn(round);
      const wentBack = await this.queries.hasBuiltPushAfter(jobId, built.id, before, ref);
      if (!wentBack) return keyIn(round);
    }
  }

  private async fire(firings: (TriggerFiring & { job: string })[], skipped: PushDto['skipped']): Promise<PushDto> {
    const builds: PushDto['builds'] = [];
    let full: BacklogFull | undefined;
    const config = await this.schedulingConfig.current();
    for (let from = 0; from < firings.length; from += FIRINGS_PER_TRANSACTION) {
      const batch = firings.slice(from, from + FIRINGS_PER_TRANSACTION);
      const outcomes = await this.database.transaction((tx) => this.submitter.submit(tx, config, batch));
      for (const [index, fired] of outcomes.entries()) {
        const job = batch[index]?.job ?? '';
        if (isAccepted(fired))
          builds.push({ id: fired.build.id, job, number: fired.build.number, repeated: fired.replayed });
        else if (fired instanceof BacklogFull) full = fired;
        else skipped.push({ job, reason: typeof fired === 'string' ? fired : fired.message });
      }
    }
    // The git host shows the delivery as failed, and repeating it makes only the builds that are missing.
    if (full) throw full.retryAfter(RETRY_S);
    const made = builds.filter(({ repeated }) => !repeated).length;
    return { message: `${made} new ${made === 1 ? 'build' : 'builds'}.`, builds, skipped };
  }
}
