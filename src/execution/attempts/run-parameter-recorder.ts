import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { isSchedulerParameter } from '../../jenkins/syntax/marker';
import { hasRuntimeDefaults, isSecret, parameterType, type ParameterValues } from '../../jobs/parameters';
import type { Duty } from './duty';

/**
 * Stores what a run shows about its parameters. `scriptDefaults` are those that its script has declared, which it reads
 * for any parameter that the run itself lacks.
 */
export async function recordParameters(
  { term, versions, parameters, log }: Duty,
  client: JenkinsClient,
  attempt: Attempt,
  execution: Execution,
  scriptDefaults: ParameterValues = {},
): Promise<void> {
  const version = await versions.get(attempt.versionId);
  if (!hasRuntimeDefaults(version)) return;
  // The fleet's number gives way to a parameter in config.xml, but not to one that only a Jenkinsfile declares.
  const isJobs = (name: string) =>
    version.policy.fleetBuildNumber
      ? version.facts.parameters.some((it) => it.name === name)
      : parameterType(version, name);
  const values = Object.entries({ ...scriptDefaults, ...execution.parameters }).filter(
    ([name]) => !isSchedulerParameter(name) || isJobs(name),
  );
  await term.step(attempt.buildId, (tx) =>
    parameters.recordRunValues(tx, attempt.buildId, version, Object.fromEntries(values)),
  );

  // Jenkins gives no value for a password, so these were sent as strings before the script said otherwise.
  const exposed = Object.keys(execution.parameters).filter((name) => isSecret(version, name));
  if (exposed.length === 0 || !execution.result) return;
  await client.scripts
    .encryptParameters({ job: attempt.job, number: execution.number }, exposed)
    .catch((error: unknown) => {
      if (!(error instanceof JenkinsError)) throw error;
      const { buildId, controller } = attempt;
      log.warn('a password stays unencrypted on the controller', {
        buildId,
        controller,
        names: exposed,
        why: error.message,
      });
    });
}
