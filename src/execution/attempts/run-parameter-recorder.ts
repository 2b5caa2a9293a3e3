import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildParametersService } from '../../builds/lifecycle/build-parameters.service';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { isSchedulerParameter } from '../../jenkins/syntax/marker';
import { hasRuntimeDefaults, isSecret, parameterType, type ParameterValues } from '../../jobs/parameters';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';

/** Stores the parameter values that an execution runs with, where the job version alone doesn't tell them. */
@Injectable()
export class RunParameterRecorder {
  constructor(
    private readonly versions: JobVersionsService,
    private readonly parameters: BuildParametersService,
    private readonly log: Log,
  ) {}

  /** `scriptDefaults` are the defaults that the script has declared. It uses them for any parameter that the execution lacks. */
  async record(
    term: Term,
    client: JenkinsClient,
    { buildId, versionId, job, controller }: Attempt,
    execution: Execution,
    scriptDefaults: ParameterValues,
  ): Promise<void> {
    const version = await this.versions.get(versionId);
    if (!hasRuntimeDefaults(version)) return;
    // A variable such as the fleet's BUILD_NUMBER gives way to a parameter in config.xml, but not to one of a Jenkinsfile.
    const isJobsOwn = (name: string) =>
      version.policy.fleetBuildNumber
        ? version.facts.parameters.some((it) => it.name === name)
        : parameterType(version, name);
    const values = Object.entries({ ...scriptDefaults, ...execution.parameters }).filter(
      ([name]) => !isSchedulerParameter(name) || isJobsOwn(name),
    );
    await term.step(buildId, (tx) => this.parameters.recordRunValues(tx, buildId, version, Object.fromEntries(values)));

    // Jenkins shows no value for a password, so these were sent as strings before the script declared them as passwords.
    const exposed = Object.keys(execution.parameters).filter((name) => isSecret(version, name));
    if (exposed.length === 0 || !execution.result) return;
    await client.scripts.encryptParameters({ job, number: execution.number }, exposed).catch((error: unknown) => {
      if (!(error instanceof JenkinsError)) throw error;
      const about = { buildId, controller, names: exposed, why: error.message };
      this.log.warn('a password stays unencrypted on the controller', about);
    });
  }
}
