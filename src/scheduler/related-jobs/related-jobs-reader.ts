import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EventCenter } from '../../events/event-center';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { waitsForOtherJobs } from '../../jobs/versions/order-of-version';
import { TtlCache } from '../../platform/util/ttl-cache';
import type { Lane } from '../../queue/lane';
import type { LaneIndex } from '../snapshot/lane-index';
import { type GraphJob, JobGraph, type JobRelations, linksOf, NO_RELATIONS, type RelatedJob } from './job-graph';
import { RelatedJobsQueries } from './related-jobs.queries';

/** The longest that a job's change goes unseen if its event is missed. */
const CACHE_MS = 10_000;
const VERSIONS_AT_ONCE = 100;
const BYTES_PER_JOB = 300;

/** Finds the jobs that waiting builds are blocked by. It reads nothing unless a lane's job has such a rule. */
@Injectable()
export class RelatedJobsReader {
  private readonly graphs = new TtlCache<string, JobGraph>(CACHE_MS, {
    megabytes: 32,
    bytesOf: ({ jobs }) => jobs.length * BYTES_PER_JOB,
  });
  /** By version id and job name, so that a change to one job doesn't have all versions read again. */
  private readonly known = new LRUCache<string, GraphJob>({ maxSize: 100_000, sizeCalculation: () => 1 });

  constructor(
    events: EventCenter,
    private readonly queries: RelatedJobsQueries,
    private readonly versions: JobVersionsService,
  ) {
    for (const name of ['job.changed', 'relay.resumed'] as const) events.on(name, () => this.graphs.clear());
  }

  /**
   * For the index's lanes, and for `other`. Call it after the running attempts have been read: a build that has left those
   * has then recorded which jobs it starts.
   */
  async read(laneIndex: LaneIndex, other?: Lane): Promise<JobRelations> {
    const lanes = [...laneIndex.waitingForOtherJobs, ...(other && waitsForOtherJobs(other.version) ? [other] : [])];
    if (lanes.length === 0) return NO_RELATIONS;
    const byVersion = new Map<number, RelatedJob[]>();
    for (const { tenant, version } of lanes)
      byVersion.set(version.id, (await this.graphs.get(tenant, () => this.graphOf(tenant))).relatedTo(version));
    const ids = new Set([...byVersion.values()].flatMap((related) => related.map(({ id }) => id)));
    const withoutLane = [...ids].filter((id) => laneIndex.lanesOf(id).size === 0);
    const expected = withoutLane.length > 0 ? await this.queries.withBuildToCome(withoutLane) : [];
    return { byVersion, expected: new Set(expected) };
  }

  private async graphOf(tenant: string): Promise<JobGraph> {
    const rows = (await this.queries.jobsOf(tenant)).map((row) => ({ ...row, key: `${row.versionId} ${row.name}` }));
    const jobs = rows.flatMap(({ key }) => this.known.get(key) ?? []);
    const unknown = rows.filter(({ key }) => !this.known.has(key));
    while (unknown.length > 0) {
      const some = unknown.splice(0, VERSIONS_AT_ONCE);
      const versions = await this.versions.getAll(some.map(({ versionId }) => versionId));
      for (const { id, name, versionId, key } of some) {
        const version = versions.get(versionId);
        const job = { id, name, links: version ? linksOf(version, name) : null };
        this.known.set(key, job);
        jobs.push(job);
      }
    }
    return new JobGraph(jobs);
  }
}
