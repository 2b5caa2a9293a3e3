import type { BuildDto } from '../../../builds/lifecycle/builds.dto';
import type { Requirements } from '../../../fleet/capabilities/capabilities';
import type { JobDto } from '../../../jobs/jobs.dto';
import { sizeText } from '../../../platform/text/size-text';
import { type Columns, fieldsText, tableText } from '../../terminal/table';
import { elapsed, localTime, pairsText } from '../../terminal/text';

/* How builds are printed. */

export const buildTitle = ({ id, job, number }: BuildDto): string => `Build ${id} (${job} #${number})`;

export const requiresText = ({ labels, language, tools = {} }: Requirements): string[] =>
  [labels, language, ...Object.entries(tools).map((tool) => tool.join(' '))].flatMap((part) => part || []);

export const BUILD_COLUMNS: Columns<BuildDto> = {
  ID: (build) => build.id,
  JOB: (build) => build.job,
  NUMBER: (build) => build.number,
  STATUS: (build) => build.status,
  CAUSE: (build) => build.cause.type,
  CONTROLLER: (build) => build.attempts.at(-1)?.controller,
  CREATED: (build) => localTime(build.createdAt),
  TOOK: (build) => elapsed(build.startedAt, build.finishedAt),
  WHY: (build) => build.waiting?.message ?? build.reason,
};

export const PARAMETER_COLUMNS: Columns<JobDto['parameters'][number]> = {
  PARAMETER: (parameter) => parameter.name,
  TYPE: (parameter) => parameter.type,
  DEFAULT: (parameter) => parameter.default,
  CHOICES: (parameter) => parameter.choices,
  DESCRIPTION: (parameter) => parameter.description,
};

export function buildBlocks(build: BuildDto): (string | false)[] {
  const fields = fieldsText({
    Build: build.id,
    Job: `${build.job} #${build.number}, version ${build.jobVersion}`,
    Status: build.status + (build.cancelRequested && !build.finishedAt ? ', being cancelled' : ''),
    Waiting: build.waiting?.message,
    Reason: build.reason,
    Cause: build.cause.message,
    Priority: build.priority,
    Group: build.group,
    Parameters: pairsText(build.parameters),
    Files: Object.entries(build.files).map(([parameter, { name, size }]) => `${parameter}=${name} (${sizeText(size)})`),
    Requires: requiresText(build.requires),
    Metadata: pairsText(build.metadata),
    'Callback URL': build.callbackUrl,
    'Requested by': build.requestedBy,
    'Submitted by': build.submittedBy,
    'Rebuild of': build.rebuildOf,
    Kept: build.keepForever ? 'for ever' : null,
    Created: localTime(build.createdAt),
    Started: localTime(build.startedAt),
    Finished: localTime(build.finishedAt),
  });
  const attempts = tableText(build.attempts, {
    ATTEMPT: (attempt) => attempt.number,
    CONTROLLER: (attempt) => attempt.controller,
    STATUS: (attempt) => attempt.status,
    TOOK: (attempt) => elapsed(attempt.startedAt, attempt.finishedAt),
    COMMIT: (attempt) => attempt.commit,
    EXECUTION: (attempt) => attempt.execution?.url,
    REASON: (attempt) => attempt.reason,
  });
  const answers = tableText(build.answers, {
    INPUT: ({ message }) => message,
    ANSWER: ({ answer }) => answer,
    BY: ({ by }) => by,
    AT: ({ at }) => localTime(at),
  });
  return [fields, build.attempts.length > 0 && attempts, build.answers.length > 0 && answers];
}
