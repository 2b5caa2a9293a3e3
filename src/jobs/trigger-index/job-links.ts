import { jobNameKey } from '../../jenkins/syntax/job-name';
import { type JobTriggers, RESULT_THRESHOLDS } from '../../jenkins/job-xml/facts/job-triggers';
import { digest } from '../../platform/crypto/digest';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { Job } from '../job.entity';

export type LinkedJob = Pick<Job, 'id' | 'tenant' | 'name' | 'nameKey'>;
type End = 'upstream' | 'downstream';

/** A row of `job_links`. */
export interface JobLink {
  id: number;
  holderId: number;
  /** The end that the holder names. It is itself the other. */
  named: End;
  name: string;
  fallback: string | null;
  threshold: number;
  upstreamId: number | null;
  downstreamId: number | null;
}

const OPPOSITE = { upstream: 'downstream', downstream: 'upstream' } as const;

const keyOf = (tenant: string, name: string) => digest(tenant, jobNameKey(name));

/** Finds the jobs that links mean, with `job` as it is about to be. A link never leaves its tenant. */
async function finder(sql: Sql, job: LinkedJob, links: Pick<JobLink, 'name' | 'fallback'>[]) {
  const namesOf = ({ name, fallback }: (typeof links)[number]) => [name, fallback ?? name].map(jobNameKey);
  const rows = await sql.rows<LinkedJob>('SELECT id, tenant, nameKey FROM jobs WHERE nameKey IN (?)', [
    [...new Set(links.flatMap(namesOf))],
  ]);
  const others = rows.filter(({ id, tenant }) => id !== job.id && tenant === job.tenant);
  const ids = new Map([...others, job].map(({ id, nameKey }) => [nameKey, id]));
  return (link: (typeof links)[number]) => namesOf(link).flatMap((key) => ids.get(key) ?? [])[0] ?? null;
}

/** Replaces the links that the job declares. */
export async function storeLinks(tx: Transaction, job: LinkedJob, declared: Pick<JobTriggers, End>): Promise<void> {
  await tx.execute('DELETE FROM job_links WHERE holderId = ?', [job.id]);
  const links = (['upstream', 'downstream'] as const).flatMap((named) =>
    declared[named].map(({ job: name, fallback, threshold }) => ({ named, name, fallback, threshold })),
  );
  if (links.length === 0) return;
  const find = await finder(tx, job, links);
  await tx.insert(
    'job_links',
    links.map((link) => ({
      ...link,
      holderId: job.id,
      firstKey: keyOf(job.tenant, link.name),
      fallbackKey: link.fallback && keyOf(job.tenant, link.fallback),
      threshold: RESULT_THRESHOLDS.indexOf(link.threshold),
      [`${link.named}Id`]: find(link),
      [`${OPPOSITE[link.named]}Id`]: job.id,
    })),
  );
}

/** Points the links that hold one of the names at whichever job has it now. Returns the jobs that gained a link. */
export async function followNames(tx: Transaction, job: LinkedJob, names: string[]): Promise<number[]> {
  const keys = names.map((name) => keyOf(job.tenant, name));
  const links = await tx.rows<JobLink>(
    'SELECT * FROM job_links WHERE firstKey IN (?) UNION SELECT * FROM job_links WHERE fallbackKey IN (?)',
    [keys, keys],
  );
  if (links.length === 0) return [];
  const find = await finder(tx, job, links);
  const gained = new Set<number>();
  for (const link of links) {
    const id = find(link);
    if (id === link[`${link.named}Id`]) continue;
    await tx.update('job_links', { [`${link.named}Id`]: id }, 'id = ?', [link.id]);
    if (id !== null) gained.add(id);
  }
  return [...gained];
}

/** Goes outwards from a job, one step at a time and in one direction. */
class Walk {
  private readonly cameFrom = new Map<number, number>();
  frontier: number[];

  constructor(
    private readonly start: number,
    private readonly towards: End,
  ) {
    this.frontier = [start];
  }

  /** Returns the way round, from upstream to downstream, once it is back at the start. */
  async step(sql: Sql): Promise<number[] | null> {
    const [near, far] = [`${OPPOSITE[this.towards]}Id`, `${this.towards}Id`];
    const steps = await sql.rows<{ near: number; far: number | null }>(
      `SELECT ${near} AS near, ${far} AS far FROM job_links FORCE INDEX (by_${OPPOSITE[this.towards]}) WHERE ${near} IN (?)`,
      [this.frontier],
    );
    this.frontier = [];
    for (const step of steps) {
      if (step.far === null || this.cameFrom.has(step.far)) continue;
      this.cameFrom.set(step.far, step.near);
      this.frontier.push(step.far);
    }
    if (!this.cameFrom.has(this.start)) return null;
    const way = [this.start];
    do way.push(this.cameFrom.get(way.at(-1) as number) as number);
    while (way.at(-1) !== this.start);
    return this.towards === 'downstream' ? way.reverse() : way;
  }
}

/**
 * The names on a cycle through the job with that id, which begin and end with its own. Both directions are walked in
 * turn and the first dead end settles it, so a job at either end of a long chain costs no more than any other.
 */
export async function cycleThrough(sql: Sql, id: number, changing: LinkedJob): Promise<string[] | null> {
  const walks = [new Walk(id, 'downstream'), new Walk(id, 'upstream')];
  for (;;) {
    for (const walk of walks) {
      const way = await walk.step(sql);
      if (way) {
        const jobs = await sql.rows<LinkedJob>('SELECT id, name FROM jobs WHERE id IN (?)', [way]);
        const names = new Map([...jobs, changing].map((job) => [job.id, job.name]));
        return way.map((each) => names.get(each) ?? '');
      }
      if (walk.frontier.length === 0) return null;
    }
  }
}
