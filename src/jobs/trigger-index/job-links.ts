import { Injectable } from '@nestjs/common';
import { type JobTriggers, RESULT_THRESHOLDS } from '../../jenkins/job-xml/facts/job-triggers';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { digest } from '../../platform/crypto/digest';
import type { Transaction } from '../../platform/database/transaction';
import type { Job } from '../job.entity';
import { JobsRepository } from '../jobs.repository';
import type { JobLink, LinkEnd } from './job-link.entity';
import { TriggerIndexRepository } from './trigger-index.repository';

/** A job as it is about to be stored. */
export type LinkedJob = Pick<Job, 'id' | 'tenant' | 'name' | 'nameKey'>;
type LinkNames = Pick<JobLink, 'name' | 'fallback'>;

const keyOf = (tenant: string, name: string) => digest(tenant, jobNameKey(name));
const namesOf = ({ name, fallback }: LinkNames) => [name, fallback ?? name];

/** A breadth-first search from one job, in one direction. */
class LinkSearch {
  private readonly cameFrom = new Map<number, number>();
  frontier: number[];

  constructor(
    private readonly start: number,
    readonly towards: LinkEnd,
  ) {
    this.frontier = [start];
  }

  /**
   * Follows the links that leave the frontier. Once it is back at the start, returns the cycle from upstream to
   * downstream.
   */
  advance(links: { near: number; far: number | null }[]): number[] | null {
    this.frontier = [];
    for (const { near, far } of links) {
      if (far === null || this.cameFrom.has(far)) continue;
      this.cameFrom.set(far, near);
      this.frontier.push(far);
    }
    if (!this.cameFrom.has(this.start)) return null;
    const path = [this.start];
    do path.push(this.cameFrom.get(path.at(-1) as number) as number);
    while (path.at(-1) !== this.start);
    return this.towards === 'downstream' ? path.reverse() : path;
  }
}

/** Keeps the links between upstream and downstream jobs, and finds cycles in them. */
@Injectable()
export class JobLinks {
  constructor(
    private readonly jobs: JobsRepository,
    private readonly repository: TriggerIndexRepository,
  ) {}

  /** Replaces the links that the job declares. */
  async replace(tx: Transaction, job: LinkedJob, declared: Pick<JobTriggers, LinkEnd>): Promise<void> {
    const links = (['upstream', 'downstream'] as const).flatMap((named) =>
      declared[named].map(({ job: name, fallback, threshold }) => ({ named, name, fallback, threshold })),
    );
    const resolve = await this.resolver(tx, job, links);
    await this.repository.replaceLinks(
      tx,
      job.id,
      links.map((link) => ({
        ...link,
        holderId: job.id,
        firstKey: keyOf(job.tenant, link.name),
        fallbackKey: link.fallback && keyOf(job.tenant, link.fallback),
        threshold: RESULT_THRESHOLDS.indexOf(link.threshold),
        upstreamId: link.named === 'upstream' ? resolve(link) : job.id,
        downstreamId: link.named === 'downstream' ? resolve(link) : job.id,
      })),
    );
  }

  /**
   * Points the links that hold one of the names at whichever job has that name now. Returns the jobs that gained a
   * link.
   */
  async followNames(tx: Transaction, job: LinkedJob, names: string[]): Promise<number[]> {
    const keys = names.map((name) => keyOf(job.tenant, name));
    const links = await this.repository.linksNaming(tx, keys);
    const resolve = await this.resolver(tx, job, links);
    const gained = new Set<number>();
    for (const link of links) {
      const id = resolve(link);
      if (id === link[`${link.named}Id`]) continue;
      await this.repository.setNamedJob(tx, link, id);
      if (id !== null) gained.add(id);
    }
    return [...gained];
  }

  /**
   * The names on a cycle through the job with that id, beginning and ending with that job's. Both directions are
   * searched in turn and the first dead end settles it, so a job at either end of a long chain costs no more than any
   * other.
   */
  async cycleThrough(tx: Transaction, id: number, changing: LinkedJob): Promise<string[] | null> {
    const searches = [new LinkSearch(id, 'downstream'), new LinkSearch(id, 'upstream')];
    for (;;) {
      for (const search of searches) {
        const cycle = search.advance(await this.repository.linksFrom(tx, search.frontier, search.towards));
        if (cycle) {
          const names = new Map([...(await this.jobs.findByIds(cycle, tx)), changing].map((job) => [job.id, job.name]));
          return cycle.map((each) => names.get(each) ?? '');
        }
        if (search.frontier.length === 0) return null;
      }
    }
  }

  /** Gives a function that finds the id of the job that one of these links names. A link never leaves its tenant. */
  private async resolver(tx: Transaction, job: LinkedJob, links: LinkNames[]) {
    const named = links.length > 0 ? await this.jobs.findByNames(links.flatMap(namesOf), tx) : [];
    const others = named.filter(({ id, tenant }) => id !== job.id && tenant === job.tenant);
    const ids = new Map([...others, job].map(({ id, nameKey }) => [nameKey, id]));
    return (link: LinkNames) => namesOf(link).flatMap((name) => ids.get(jobNameKey(name)) ?? [])[0] ?? null;
  }
}
