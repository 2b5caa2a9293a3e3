import { randomBytes } from 'node:crypto';
import { tagsOf } from '../../builds/lifecycle/builds.repository';
import type { AttemptStatus, BuildStatus } from '../../builds/lifecycle/status';
import type { Sql } from '../../platform/database/sql';
import { laneKeyOf } from '../../queue/lane-key';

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

const AT_ONCE = 1000;
const dateOf = (time: number | null | undefined) => (time ? new Date(time) : null);

async function byName<Row>(sql: Sql, statement: string): Promise<(name: string) => Row> {
  const rows = new Map((await sql.rows<Row & { name: string }>(statement)).map((row) => [row.name, row]));
  return (name) => rows.get(name) as Row;
}

/** Stores made-up builds of saved jobs on registered controllers. Nothing may be submitted meanwhile. */
export async function writeHistory(sql: Sql, history: PastBuild[]): Promise<void> {
  type Job = { id: number; tenant: string; versionId: number; nextNumber: number };
  const jobNamed = await byName<Job>(sql, 'SELECT id, name, tenant, versionId, nextNumber FROM jobs ORDER BY id');
  const controllerNamed = await byName<{ id: number; url: string }>(sql, 'SELECT id, name, url FROM controllers');
  const [last] = await sql.rows<{ id: number | null }>('SELECT MAX(id) AS id FROM builds');
  let buildId = last?.id ?? 0;

  for (let from = 0; from < history.length; from += AT_ONCE) {
    const rows = { attempts: [], build_tags: [], logs: [], log_chunks: [], builds: [] } as Record<
      'attempts' | 'build_tags' | 'logs' | 'log_chunks' | 'builds',
      object[]
    >;
    for (const build of history.slice(from, from + AT_ONCE)) {
      const job = jobNamed(build.job);
      const { id: jobId, versionId, tenant } = job;
      const key = randomBytes(16).toString('hex');
      const metadata = JSON.stringify(build.metadata ?? {});
      rows.builds.push({
        id: ++buildId,
        tenant,
        jobId,
        versionId,
        number: job.nextNumber++,
        status: build.status,
        attempt: build.attempts.length,
        lane: laneKeyOf({ versionId, priority: 5, requires: {}, groupKey: null, held: false }),
        priority: 5,
        requires: '{}',
        onLoss: 'rerun',
        parameters: '{}',
        requestedBy: build.requestedBy ?? null,
        metadata,
        submittedBy: 'simulated history',
        requestId: key,
        requestKey: key,
        createdAt: dateOf(build.createdAt),
        startedAt: dateOf(build.attempts.find(({ startedAt }) => startedAt)?.startedAt),
        finishedAt: dateOf(build.finishedAt),
      });
      rows.build_tags.push(...tagsOf({ tenant, metadata }).map((tag) => ({ tag, buildId })));
      for (const [index, { controller, status, warm, reason = null, ...times }] of build.attempts.entries()) {
        const { id: controllerId, url: controllerUrl } = controllerNamed(controller);
        rows.attempts.push({
          buildId,
          number: index + 1,
          controllerId,
          controller,
          controllerUrl,
          jobId,
          versionId,
          job: build.job,
          slots: 1,
          marker: `${key}-${index}`,
          status,
          reason,
          warm,
          createdAt: dateOf(times.createdAt),
          sentAt: dateOf(times.createdAt),
          startedAt: dateOf(times.startedAt),
          finishedAt: dateOf(times.finishedAt),
        });
      }
      if (!build.log) continue;
      const bytes = Buffer.from(build.log);
      rows.logs.push({ buildId, size: bytes.length, attemptId: 0, anchor: 0, taken: 0, length: 0 });
      rows.log_chunks.push({ buildId, start: 0, stop: bytes.length, bytes });
    }
    for (const [table, ofTable] of Object.entries(rows)) await sql.insert(table, ofTable);
  }
  for (const { id, nextNumber } of new Set(history.map(({ job }) => jobNamed(job))))
    await sql.update('jobs', { nextNumber }, 'id = ?', [id]);
}
