import { Injectable } from '@nestjs/common';
import { Authenticator } from '../../gateway/guards/authenticator';
import { RateLimitStorage } from '../../gateway/guards/rate-limit-storage';
import { overRateLimit } from '../../gateway/guards/rate-limit.guard';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { checkAccess } from '../../gateway/http/route';
import { isEncrypted } from '../../jenkins/job-xml/portable-job';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Settings } from '../../platform/config/settings';
import { sha256 } from '../../platform/crypto/digest';
import type { JenkinsCall } from './http/jenkins-call';
import { ItemTree } from './item-tree';
import { ItemQueries } from './item.queries';

export interface TriggerPermit {
  job: Job;
  caller: Caller;
  /** Whether the job's own trigger token authorized the call. */
  byToken: boolean;
}

const WRONG_TOKEN = 'That is not the trigger token of such a job.';
const ENCRYPTED_TOKEN =
  'The trigger token of this job is as another Jenkins encrypted it. Write the token itself into its <authToken>.';

/**
 * Decides who may start a job. As on Jenkins, a job's `<authToken>` stands in for the permission, and a token that is
 * sent for a job without one is ignored.
 */
@Injectable()
export class TriggerAuthorizer {
  constructor(
    private readonly itemTree: ItemTree,
    private readonly versions: JobVersionsService,
    private readonly authenticator: Authenticator,
    private readonly rateLimitStorage: RateLimitStorage,
    private readonly itemQueries: ItemQueries,
    private readonly settings: Settings,
  ) {}

  async authorize(call: JenkinsCall, name: string, token?: string): Promise<TriggerPermit> {
    if (token && !call.request.caller) return this.authorizeAnonymous(call, name, token);
    const { caller } = call;
    const job = await this.itemTree.findJob(caller.tenant, name);
    const own = token ? await this.tokenOf(job) : '';
    if (!own) checkAccess(caller, 'submitter');
    else
      await this.verifyToken(call, name, String(token), async () =>
        tokensEqual(own, String(token)) ? caller : isEncrypted(own) ? ENCRYPTED_TOKEN : WRONG_TOKEN,
      );
    return { job, caller, byToken: Boolean(own) };
  }

  /** For a caller with only a trigger token. The answer doesn't reveal which jobs exist. */
  private async authorizeAnonymous(call: JenkinsCall, name: string, token: string): Promise<TriggerPermit> {
    let job: Job | undefined;
    const caller = await this.verifyToken(call, name, token, async () => {
      job = await this.itemQueries.findJobOfEnabledTenant(name);
      if (!job || !tokensEqual(await this.tokenOf(job), token)) return WRONG_TOKEN;
      return {
        tenant: job.tenant,
        role: 'submitter',
        operator: false,
        groups: [],
        tokenId: null,
        name: `${job.tenant}/(trigger token)`,
      };
    });
    const limit = this.settings.env.JSCHED_RATE_LIMIT;
    const count =
      limit > 0 && (await this.rateLimitStorage.count({ key: `trigger:${job?.id}`, limit, windowMs: 1000 }));
    if (count && count.remaining < 0) throw overRateLimit(limit, count.seconds);
    return { job: job as Job, caller, byToken: true };
  }

  private verifyToken(
    { request }: JenkinsCall,
    name: string,
    token: string,
    callerOrRefusal: () => Promise<Caller | string>,
  ): Promise<Caller> {
    return this.authenticator
      .identifyBy(`${jobNameKey(name)}\n${token}`, request.ip, callerOrRefusal)
      .catch((error: unknown) => {
        throw error instanceof Problem && error.status === 401 ? new Problem(403, 'forbidden', error.message) : error;
      });
  }

  private async tokenOf({ tenant, versionId }: Job): Promise<string> {
    return (await readConfigForRequest(tenant, 'settingsOf', await this.versions.configXml(versionId))).authToken;
  }
}

/** Compares hashes, so that the time taken reveals nothing about the token. */
const tokensEqual = (a: string, b: string) => sha256(a) === sha256(b);
