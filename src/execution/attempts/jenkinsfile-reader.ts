import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { responseText } from '../../jenkins/client/jenkins-http';
import { jenkinsfileJobName } from '../../jenkins/job-xml/copy/checkout-jobs';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { Installation } from '../../platform/database/installation';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import { CheckoutRun } from '../workspaces/checkout-run';
import { JobCannotRunHere } from './job-sync';
import type { TriggerValues } from './trigger-values';

const MAX_SCRIPT_MB = 4;

/**
 * Finds out the types of parameters that only a Jenkinsfile in SCM declares, before a value for such a parameter is sent. No guess is
 * safe: Jenkins stores a string's value in the clear, and gives a script a password as an object that equals no text.
 * A short-lived freestyle job checks the Jenkinsfile out, in the attempt's slot, and archives it.
 */
@Injectable()
export class JenkinsfileReader {
  /** Names that a version's Jenkinsfile was found not to declare, which would otherwise cost each build a clone. */
  private readonly absent = new PerTerm(() => new LRUCache<string, true>({ max: 10_000, ttl: 3_600_000 }));

  constructor(
    private readonly versions: JobVersionsService,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
  ) {}

  /** Stores the types of `names` with the version. Returns the attempt's ending if the file can't be fetched. */
  async learnTypes(
    term: Term,
    client: JenkinsClient,
    attempt: Attempt,
    version: JobVersion,
    names: string[],
    { declare, pluginValues, values }: TriggerValues,
  ): Promise<AttemptEnding | undefined> {
    const absent = this.absent.of(term);
    if (names.every((name) => absent.has(`${version.id} ${name}`))) return undefined;
    const tenant = await this.versions.tenantOf(version.jobId);
    const configXml = await jobXmlThreads.run(tenant, 'jenkinsfileJobXml', await this.versions.configXml(version.id));
    if (!configXml) return undefined;
    const { jobId, versionId, job } = attempt;
    const name = jenkinsfileJobName(job, jobId);
    // With a warm-up's marker the checkout is not counted as further load, nor stopped as a stale execution.
    const checkout = new CheckoutRun(
      term,
      client,
      job,
      name,
      `${warmUpMarkerPrefix(this.installation.id)}${attempt.marker}`,
    );
    const obstacle = await checkout.begin(
      tenant,
      {
        configXml,
        stamp: { installationId: this.installation.id, jobId, versionId, name },
        triggerToken: this.secrets.sign(`warm-up token of job ${jobId}`),
        declare: { ...declare, ...Object.fromEntries(names.map((each) => [each, 'password' as const])) },
        pluginValues,
        mayRerun: false,
      },
      values,
    );
    if (obstacle) throw new JobCannotRunHere(obstacle);
    const execution = await checkout.follow();
    if (!execution) throw new JobCannotRunHere('no executor was free to fetch its Jenkinsfile');
    const [archived] = execution.result === 'SUCCESS' ? await client.executions.artifacts(execution) : [];
    const file = archived && (await client.executions.download(execution, archived.path));
    if (!file) {
      const reason = `its Jenkinsfile could not be fetched, to tell the types of its parameters. The log is that of ${name} #${execution.number} on ${attempt.controller}`;
      return { kind: 'refused', reason, last: true };
    }
    const script = await responseText(file);
    if (script.length > MAX_SCRIPT_MB * 1024 ** 2)
      return { kind: 'refused', reason: `its Jenkinsfile is over the limit of ${MAX_SCRIPT_MB} MB`, last: true };
    const types = Object.entries(await jobXmlThreads.run(tenant, 'typesInScript', script)).filter(([each]) =>
      names.includes(each),
    );
    await client.jobs.delete(name);
    await this.versions.recordParameterTypes(version.id, Object.fromEntries(types));
    for (const each of names) if (!types.some(([found]) => found === each)) absent.set(`${version.id} ${each}`, true);
    return undefined;
  }
}
