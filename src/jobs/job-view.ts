import { etagOf } from '../gateway/http/precondition';
import { hideUrlPasswords } from '../jenkins/job-xml/config-secrets';
import type { ParameterDefinition } from '../jenkins/job-xml/parameter-definitions';
import { HIDDEN } from '../platform/text/hidden';
import type { Job } from './job.entity';
import type { JobSummary, VersionSummary } from './jobs.dto';
import { fileParameterNames } from './parameters';
import type { JobVersion } from './versions/job-version.entity';
import { isSerial } from './versions/order-of-version';

/**
 * The version's parameters, with secrets in their defaults hidden. A choice is shown whole, as a caller must send its
 * text.
 */
export const showParameters = (
  { facts, policy }: JobVersion,
  secretNames = policy.secretParameters,
): ParameterDefinition[] =>
  facts.parameters.map((it) => {
    if (it.default && secretNames.includes(it.name)) return { ...it, default: HIDDEN };
    return it.default && !it.choices ? { ...it, default: hideUrlPasswords(it.default) } : it;
  });

export function showVersion(version: JobVersion, secretNames?: string[]): VersionSummary {
  const { facts, policy } = version;
  return {
    version: version.number,
    kind: facts.kind,
    ...policy,
    concurrent: !isSerial(version),
    parameters: showParameters(version, secretNames),
    acceptsAnyParameter: facts.openParameters,
    plugins: facts.plugins,
    savedAt: version.createdAt.toISOString(),
    savedBy: version.createdBy,
  };
}

export const jobEtag = ({ versionId, disabled, triggersSince }: Job): string =>
  etagOf(versionId, disabled, triggersSince !== null);

export function showJob(job: Job, version: JobVersion): JobSummary {
  const { id, name, tenant, disabled, triggersSince, nextNumber, createdAt } = job;
  return {
    id,
    name,
    tenant,
    disabled,
    triggers: triggersSince !== null,
    nextBuildNumber: nextNumber,
    fileParameters: fileParameterNames(version),
    etag: jobEtag(job),
    ...showVersion(version),
    createdAt: createdAt.toISOString(),
  };
}
