// Checks a submission against its job, and makes the build's row.
import { encryptParameters } from '../../builds/lifecycle/build-parameters.service';
import type { NewBuild } from '../../builds/lifecycle/builds.repository';
import { laneKeyOf } from '../../builds/lifecycle/lane-key';
import { groupKeyOf } from '../../builds/search/build-filter.queries';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { requirementsOverlap } from '../../fleet/capabilities/tool-version';
import { Problem } from '../../gateway/http/problem';
import { MAX_LABEL_LENGTH } from '../../jenkins/syntax/label-expression';
import { groupNameOf } from '../../jobs/concurrency-group';
import type { Job } from '../../jobs/job.entity';
import type { BuildRequirements } from '../../jobs/node-fit';
import { checkFiles, checkParameters, defaultsOf, isSecret, type ParameterValues } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { withResourceValues } from '../../jobs/wanted-resources';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import type { Submission } from './submission';
import { filesColumn, type KnownUploads } from './submitted-files';

function checkNarrowing({ policy }: JobVersion, { tools = {} }: Requirements): void {
  for (const [tool, ofJob] of Object.entries(policy.requires.tools ?? {})) {
    const ofBuild = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
    if (ofBuild && !requirementsOverlap(tool, ofJob, ofBuild)) {
      throw Problem.field(`requires.tools.${tool}`, `can only narrow the job's "${ofJob}", and no version is both`);
    }
  }
}

/** Builds with different labels can start in different places, so the label belongs to what makes their lane. */
function withParameterLabel(
  { node: _ofEarlierBuild, start: _ofItsStep, ...requires }: BuildRequirements,
  version: JobVersion,
  values: ParameterValues,
): BuildRequirements {
  const name = version.facts.nodes?.parameter?.name;
  if (name === undefined || !Object.hasOwn(values, name)) return requires;
  const node = String(values[name]).trim();
  const field = `parameters.${name}`;
  if (isSecret(version, name)) throw Problem.field(field, "chooses the build's node, so it can't be a secret");
  if (node.length > MAX_LABEL_LENGTH) throw Problem.field(field, `is over the limit of ${MAX_LABEL_LENGTH} characters`);
  return { ...requires, node };
}

export function checkPriority(priority: number, tenant: string, config: SchedulingConfig): number {
  const { maxPriority } = config.quotaOf(tenant);
  if (priority <= maxPriority) return priority;
  const message = `is above ${maxPriority}, the highest that the tenant may use`;
  throw Problem.field('priority', message, 403, 'priority_too_high');
}

function priorityOf(
  { caller: { tenant }, body, rebuildOf }: Submission,
  version: JobVersion,
  config: SchedulingConfig,
): number {
  if (body.priority === undefined) return config.defaultPriorityOf(tenant, version);
  if (rebuildOf) return Math.min(body.priority, config.quotaOf(tenant).maxPriority);
  return checkPriority(body.priority, tenant, config);
}

/** The earlier build's defaults that this version still takes, and for which its own default may differ. */
function defaultsToKeep(version: JobVersion, earlier?: ParameterValues): ParameterValues {
  if (!earlier) return {};
  const [{ parameters, openParameters }, own] = [version.facts, defaultsOf(version)];
  const differs = ([name, value]: [string, unknown]) =>
    parameters.some((it) => it.name === name) && own[name] !== value;
  const kept = Object.entries(earlier).filter((entry) => openParameters || differs(entry));
  return Object.fromEntries(kept.filter(([name]) => !isSecret(version, name)));
}

/** The row to store, under the job's next number. Throws a `Problem` if the job doesn't take the submission. */
export async function newBuild(
  submission: Submission,
  { job, version, config, uploads }: { job: Job; version: JobVersion; config: SchedulingConfig; uploads: KnownUploads },
  encrypt: (text: string) => Promise<string>,
  now: Date,
): Promise<NewBuild> {
  const {
    caller,
    body,
    requestId,
    requestKey,
    requestDigest,
    rebuildOf,
    cause,
    inherited,
    originAt = null,
    mayRepeat = false,
  } = submission;
  const { parameters, callbackUrl, requestedBy, metadata } = body;
  if (job.disabled) throw Problem.field('job', 'is disabled; an admin can enable it', 409, 'job_disabled');
  const defaults = defaultsToKeep(version, inherited?.defaults);
  checkParameters(version, { ...defaults, ...parameters });
  if (body.files) checkFiles(version, Object.keys(body.files), parameters);
  checkNarrowing(version, body.requires);
  const labelled = withParameterLabel(body.requires, version, { ...defaults, ...parameters });
  const requires = {
    ...withResourceValues(labelled, version, { ...defaults, ...parameters }),
    start: submission.start,
  };
  const priority = priorityOf(submission, version, config);
  const groupName = groupNameOf(version, { ...defaults, ...parameters });
  const groupKey = groupName && groupKeyOf(caller.tenant, groupName);
  const { onLoss, waitTimeout } = version.policy;
  return {
    tenant: caller.tenant,
    jobId: job.id,
    versionId: version.id,
    number: job.nextNumber,
    status: 'queued',
    lane: laneKeyOf({ versionId: version.id, priority, requires, groupKey, held: mayRepeat && onLoss === 'never' }),
    priority,
    groupName,
    groupKey,
    requires: JSON.stringify(requires),
    onLoss,
    waitTimeout,
    ...(await encryptParameters(parameters, version, encrypt, inherited?.passwords)),
    defaults: Object.keys(defaults).length > 0 ? JSON.stringify(defaults) : null,
    files: filesColumn(submission, uploads),
    callbackUrl,
    requestedBy,
    metadata: JSON.stringify(metadata),
    submittedBy: caller.name,
    byAdmin: caller.role === 'admin',
    requestId,
    requestKey,
    requestDigest,
    rebuildOf,
    cause: cause ? JSON.stringify(cause) : null,
    originAt,
    createdAt: now,
    expiresAt: waitTimeout ? new Date(now.getTime() + waitTimeout * 1000) : null,
  };
}
