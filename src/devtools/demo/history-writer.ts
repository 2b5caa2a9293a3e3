import { randomBytes } from 'node:crypto';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { laneKeyOf } from '../../builds/lifecycle/lane-key';
import type { AttemptStatus, BuildStatus } from '../../builds/lifecycle/status';
import { LogsRepository } from '../../builds/logs/logs.repository';
import { JobsRepository } from '../../jobs/jobs.repository';
import type { Sql } from '../../platform/database/sql';
import { readControllers, readJobs, readLastBuildId } from './history.queries';

/* Writes made-up past builds straight into the database, for the demo, the reports' tests and a benchmark. */

/** Times are in milliseconds. */
export interface PastAttempt {
  controller: string;
  status: AttemptStatus;
  createdAt: number;
  startedAt: number | null;
  finishedAt: number;
  warm: boolean;
  reason?: string;
}

export interface PastBuild {
  job: string;
  status: BuildStatus;
  createdAt: number;
  finishedAt: number;
  attempts: PastAttempt[];
  requestedBy?: string;
  metadata?: object;
  log?: string;
}

const BUILDS_PER_BATCH = 1000;
const PRIORITY = 5;

const dateOf = (time: number | null | undefined) => (time ? new Date(time) : null);

function byName<Row extends { name: string }>(rows: Row[]): (name: string) => Row {
  const known = new Map(rows.map((row) => [row.name, row]));
  return (name) => {
    const row = known.get(name);
    if (!row) throw new Error(`The history names "${name}", which does not exist`);
    return row;
  };
}

/** Stores made-up builds of saved jobs on registered controllers. Nothing may be submitted meanwhile. */
export async function writeHistory(sql: Sql, history: PastBuild[]): Promise<void> {
  const jobNamed = byName(await readJobs(sql));
  const controllerNamed = byName(await readControllers(sql));
  let lastBuildId = await readLastBuildId(sql);

  const rowsOf = (past: PastBuild) => {
    const job = jobNamed(past.job);
    const { id: jobId, versionId, tenant } = job;
    const buildId = ++lastBuildId;
    const key = randomBytes(16).toString('hex');
    const build = {
      id: buildId,
      tenant,
      jobId,
      versionId,
      number: job.nextNumber++,
      status: past.status,
      attempt: past.attempts.length,
      lane: laneKeyOf({ versionId, priority: PRIORITY, requires: {}, groupKey: null, held: false }),
      priority: PRIORITY,
      requires: '{}',
      onLoss: 'rerun' as const,
      parameters: '{}',
      requestedBy: past.requestedBy ?? null,
      metadata: JSON.stringify(past.metadata ?? {}),
      submittedBy: 'simulated history',
      requestId: key,
      requestKey: key,
      createdAt: new Date(past.createdAt),
      startedAt: dateOf(past.attempts.find(({ startedAt }) => startedAt)?.startedAt),
      finishedAt: dateOf(past.finishedAt),
    };
    const attempts = past.attempts.map(
      ({ controller, status, warm, reason = null, ...times }, index): Partial<Attempt> => ({
        buildId,
        number: index + 1,
        controllerId: controllerNamed(controller).id,
        controller,
        controllerUrl: controllerNamed(controller).url,
        jobId,
        versionId,
        job: past.job,
        slots: 1,
        marker: `${key}-${index}`,
        status,
        reason,
        warm,
        createdAt: new Date(times.createdAt),
        sentAt: dateOf(times.createdAt),
        startedAt: dateOf(times.startedAt),
        finishedAt: dateOf(times.finishedAt),
      }),
    );
    return { build, attempts, logs: past.log ? [{ buildId, bytes: Buffer.from(past.log) }] : [] };
  };

  for (let from = 0; from < history.length; from += BUILDS_PER_BATCH) {
    const rows = history.slice(from, from + BUILDS_PER_BATCH).map(rowsOf);
    // The builds go in last, so that nothing reads one without its log or its attempts.
    await LogsRepository.insertWhole(
      sql,
      rows.flatMap(({ logs }) => logs),
    );
    await BuildsRepository.insertFinished(
      sql,
      rows.map(({ build }) => build),
      rows.flatMap(({ attempts }) => attempts),
    );
  }
  for (const { id, nextNumber } of new Set(history.map(({ job }) => jobNamed(job))))
    await JobsRepository.setNextNumber(sql, id, nextNumber);
}
