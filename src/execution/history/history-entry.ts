import type { SourceRecord } from '../../builds/history/build-records.repository';
import { RESULT_OF } from '../../builds/lifecycle/run-results';
import { type AttemptStatus, type BuildStatus, isFinal } from '../../builds/lifecycle/status';
import type { JenkinsResult } from '../../jenkins/client/execution-calls';
import type { RunDetails } from '../../jenkins/client/run-details';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { digest } from '../../platform/crypto/digest';

/** What belongs under one of a job's numbers, on any controller. */
export interface HistoryEntry {
  number: number;
  /** It has one of these two. */
  buildId?: number;
  sourceRecordId?: number;
  /** That of the run which stands for the build where it ran. A run that was lost or moved stands for nothing. */
  marker: string | null;
  state: 'queued' | 'running' | 'ended';
  /** Changes when the build's stub does. */
  version: string;
  /** Null unless it has ended. */
  result: JenkinsResult | null;
  /** What was just read from its execution, to be shown in place of its record. */
  read?: RunDetails;
}

/** A build, with its latest attempt. */
export interface EntryRow {
  buildId: number;
  jobId: number;
  number: number;
  status: BuildStatus;
  marker: string | null;
  attemptStatus: AttemptStatus | null;
  commitId: string | null;
}

export const isAbandoned = (status: AttemptStatus | null): boolean =>
  status === null || ['lost', 'moved', 'refused', 'withdrawn'].includes(status);

export const entryOfBuild = ({ buildId, number, status, marker, attemptStatus, commitId }: EntryRow): HistoryEntry => ({
  number,
  buildId,
  marker: isAbandoned(attemptStatus) ? null : marker,
  state: isFinal(status) ? 'ended' : status === 'queued' ? 'queued' : 'running',
  result: RESULT_OF[status],
  version: `${buildId}-${digest(marker, status, commitId)}`,
});

export const entryOfSource = ({ id, number, result }: SourceRecord): HistoryEntry => ({
  number,
  sourceRecordId: id,
  marker: null,
  state: 'ended',
  result,
  version: `source-${id}`,
});

export const buildIdOfVersion = (version: string): number | undefined =>
  Number(/^(\d{1,15})-/.exec(version)?.[1]) || undefined;

/** A freestyle job with no SCM, publisher or plugin neither looks at earlier builds, nor leaves anything for later ones. */
export const touchesHistory = ({ kind, readsLate, plugins }: JobFacts): boolean =>
  kind !== 'freestyle' || readsLate || plugins.length > 0;
