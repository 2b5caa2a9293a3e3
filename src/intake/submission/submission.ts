import { encryptParameters } from '../../builds/lifecycle/build-parameters.service';
import type { NewBuild } from '../../builds/lifecycle/builds.repository';
import type { Cause } from '../../builds/lifecycle/cause';
import { groupKeyOf } from '../../builds/search/build-filter.queries';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { requirementsOverlap } from '../../fleet/capabilities/tool-version';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { groupNameOf } from '../../jobs/concurrency-group';
import type { Job, JobVersion } from '../../jobs/job.entity';
import { checkParameters, defaultsOf, isSecret, type ParameterValues } from '../../jobs/parameters';
import { laneKeyOf } from '../../queue/lane-key';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import type { SubmitBody } from './submission.dto';

/** What a rebuild takes from the earlier build, beside the values that were sent with that. */
export interface InheritedParameters {
  /** What it had for the parameters that its caller left out. */
  defaults: ParameterValues;
  /** Which of the sent values were passwords. They stay so, whatever the job has become. */
  passwords: string[];
}

export interface Submission {
  caller: Pick<Caller, 'tenant' | 'name'>;
  body: SubmitBody;
  requestId: string;
  requestKey: string;
  /** Null without an Idempotency-Key. */
  requestDigest: string | null;
  rebuildOf: number | null;
  cause?: Cause;
  inherited?: InheritedParameters;
  originAt?: Date;
  /** The same trigger may have made a build that a restore has forgotten. */
  mayRepeat?: boolean;
}

/** The same for bodies that differ only in the order of their keys, or in spelling out the usual priority. */
export const canonicalBody = (body: SubmitBody, rebuildOf: number | null): string =>
  JSON.stringify(
    [{ ...body, priority: body.priority ?? 5, job: jobNameKey(body.job) }, rebuildOf],
    (_, value: unknown) =>
      value && typeof value === 'object' && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
  );

function checkNarrowing({ policy }: JobVersion, { tools = {} }: Requirements): void {
  for (const [tool, ofJob] of Object.entries(policy.requires.tools ?? {})) {
    const ofBuild = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
    if (ofBuild && !requirementsOverlap(tool, ofJob, ofBuild)) {
      throw Problem.field(`requires.tools.${tool}`, `can only narrow the job's "${ofJob}", and no version is both`);
    }
  }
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

/** Those of an earlier build's defaults that the version still takes, and may not give by itself. */
function defaultsToKeep(version: JobVersion, earlier?: ParameterValues): ParameterValues {
  if (!earlier) return {};
  const [{ parameters, openParameters }, own] = [version.facts, defaultsOf(version)];
  const differs = ([name, value]: [string, unknown]) =>
    parameters.some((it) => it.name === name) && own[name] !== value;
  const kept = Object.entries(earlier).filter((entry) => openParameters || differs(entry));
  return Object.fromEntries(kept.filter(([name]) => !isSecret(version, name)));
}

/** Checks a submission against its job, and gives the row to store, under the job's next number. */
export async function newBuild(
  submission: Submission,
  { job, version, config }: { job: Job; version: JobVersion; config: SchedulingConfig },
  seal: (text: string) => Promise<string>,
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
  const { parameters, requires, callbackUrl, requestedBy, metadata } = body;
  if (job.disabled) throw Problem.field('job', 'is disabled; an admin can enable it', 409, 'job_disabled');
  const defaults = defaultsToKeep(version, inherited?.defaults);
  checkParameters(version, { ...defaults, ...parameters });
  checkNarrowing(version, requires);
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
    ...(await encryptParameters(parameters, version, seal, inherited?.passwords)),
    defaults: Object.keys(defaults).length > 0 ? JSON.stringify(defaults) : null,
    callbackUrl,
    requestedBy,
    metadata: JSON.stringify(metadata),
    submittedBy: caller.name,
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
