import { Injectable } from '@nestjs/common';
import { Builds } from '../builds/builds';
import { type PushCause, readCause } from '../builds/cause';
import { Problem } from '../gateway/problem';
import { BacklogFull } from '../intake/admission';
import { repositoryKey } from '../jenkins/git-source';
import type { Job } from '../jobs/job.entities';
import { JobVersions } from '../jobs/job-versions';
import { repositoryDigest, triggersIn } from '../jobs/trigger-index';
import { Database } from '../platform/database';
import { digest } from '../platform/secrets';
import { Rulebook } from '../queue/rulebook';
import { BATCH, type Firing, isAccepted, Launcher } from './launcher';
import { type Delivery, type Provider, providerOf } from './providers';
import { matchPush } from './push-match';
import { type Push, readPush } from './push-payload';
import { PushSecrets } from './push-secrets';
import type { PushDto } from './triggers.dto';

const RETRY_S = 60;

const nothing = (message: string): PushDto => ({ message, builds: [], skipped: [] });

/** Turns what git hosts deliver into builds. Any instance does it, and they are committed before the answer. */
@Injectable()
export class Pushes {
  constructor(
    private readonly database: Database,
    private readonly secrets: PushSecrets,
    private readonly versions: JobVersions,
    private readonly builds: Builds,
    private readonly launcher: Launcher,
    private readonly rulebook: Rulebook,
  ) {}

  async receive(tenant: string, delivery: Delivery, requestId: string): Promise<PushDto> {
    const provider = await this.verify(tenant, delivery);
    const isPush = provider.pushEvents.includes(delivery.header(provider.eventHeader));
    // Gitee's test is a made-up push.
    const push = isPush && delivery.header('x-gitee-ping') !== 'true' ? readPush(delivery.payload) : null;
    if (!push) return nothing('The secret is right. Only pushes start builds.');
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
    const firings: (Firing & { job: string })[] = [];
    for (const { id: jobId, name: job, versionId } of jobs) {
      const version = await this.versions.get(versionId);
      const match = matchPush(version.facts.sources, triggersIn(version, job).pushFilter, push);
      if ('reason' in match) skipped.push({ job, reason: match.reason });
      else {
        const cause = { provider: provider.name, repository: match.repository, ref, commit, pusher, delivery: id };
        const key = await this.keyOf(jobId, push, cause);
        firings.push({ job, jobId, key, cause: { push: cause }, at: delivery.now, requestId });
      }
    }
    return this.fire(firings, skipped);
  }

  /** A tenant that is unknown, disabled or without a secret gets the answer of a wrong secret. */
  private async verify(tenant: string, delivery: Delivery): Promise<Provider> {
    const provider = providerOf(delivery);
    if (!provider)
      throw new Problem(401, 'unauthorized', 'This address takes webhooks from GitHub, GitLab, Gitea and Gitee.');
    if ((await this.secrets.valid(tenant)).some((secret) => provider.proves(delivery, secret))) return provider;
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
      const built = await this.builds.ofRequestKey(keyIn(round));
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

  private async fire(firings: (Firing & { job: string })[], skipped: PushDto['skipped']): Promise<PushDto> {
    const builds: PushDto['builds'] = [];
    let full: BacklogFull | undefined;
    const rules = await this.rulebook.current();
    for (let from = 0; from < firings.length; from += BATCH) {
      const batch = firings.slice(from, from + BATCH);
      const outcomes = await this.database.transaction((tx) => this.launcher.launch(tx, rules, batch));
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
