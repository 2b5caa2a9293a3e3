import { HIDDEN } from '../platform/secrets';
import { isSerial, type Job, type JobVersion } from './job.entities';
import type { JobSummary, VersionSummary } from './jobs.dto';

export function showVersion(version: JobVersion): VersionSummary {
  const { facts, policy } = version;
  return {
    version: version.number,
    kind: facts.kind,
    ...policy,
    concurrent: !isSerial(version),
    parameters: facts.parameters.map((it) =>
      it.default && policy.secretParameters.includes(it.name) ? { ...it, default: HIDDEN } : it,
    ),
    acceptsAnyParameter: facts.openParameters,
    plugins: facts.plugins,
    savedAt: version.createdAt.toISOString(),
    savedBy: version.createdBy,
  };
}

export function showJob(job: Job, version: JobVersion): JobSummary {
  const { id, name, tenant, disabled, triggersSince, nextNumber, createdAt } = job;
  return {
    id,
    name,
    tenant,
    disabled,
    triggers: triggersSince !== null,
    nextBuildNumber: nextNumber,
    ...showVersion(version),
    createdAt: createdAt.toISOString(),
  };
}
