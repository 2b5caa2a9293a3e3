import { Injectable } from '@nestjs/common';
import DataLoader from 'dataloader';
import { LRUCache } from 'lru-cache';
import { ArtifactListsService } from '../../builds/artifacts/artifact-lists.service';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import type { BuildDto } from '../../builds/lifecycle/builds.dto';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { Problem } from '../../gateway/http/problem';
import { BuildResponses } from '../../intake/status/build-responses';
import type { Job } from '../../jobs/job.entity';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { sizeOf } from '../../platform/util/sizes';
import type { JenkinsCall } from './http/jenkins-call';
import { type Item, ItemTree } from './item-tree';
import { ItemQueries } from './item.queries';
import { ABOVE_ALL_IDS, type Run, RunQueries } from './run.queries';

/** Loads what the beans of one answer show, for the caller's tenant. */
export type AnswerLoader = ReturnType<AnswerLoaderFactory['create']>;

/**
 * Puts rows in the order of the ids. A row may be missing, as retention can delete a build between two queries of one
 * answer.
 */
const inOrder = <Row extends { id: number }>(ids: readonly number[], rows: Row[], what: string): (Row | Error)[] => {
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.map((id) => byId.get(id) ?? Problem.notFound(`${what} ${id}`));
};

const BATCH_SIZE = 200;

/**
 * For results that may be too large to keep all of. They are still cached, as an answer with some depth meets the same
 * builds many times.
 */
const BOUNDED_CACHE = { max: BATCH_SIZE };

/**
 * Makes an `AnswerLoader` for each request. What the entries of a list ask for at the same moment is read in one query.
 */
@Injectable()
export class AnswerLoaderFactory {
  constructor(
    private readonly itemQueries: ItemQueries,
    private readonly builds: BuildsRepository,
    private readonly itemTree: ItemTree,
    private readonly runQueries: RunQueries,
    private readonly versions: JobVersionsService,
    private readonly jobStats: JobStatsService,
    private readonly responses: BuildResponses,
    private readonly artifactLists: ArtifactListsService,
  ) {}

  create(call: JenkinsCall) {
    const { base, tenant } = call;
    const { itemQueries, builds, itemTree, runQueries, versions, jobStats, responses, artifactLists } = this;
    const batched = <Found>(
      read: (ids: readonly number[]) => Promise<(Found | Error)[]>,
      cacheLimit?: { max: number },
    ) => {
      const batches = new DataLoader<number, Found>(read, {
        cacheMap: cacheLimit ? new LRUCache<number, Promise<Found>>(cacheLimit) : new Map<number, Promise<Found>>(),
        maxBatchSize: BATCH_SIZE,
      });
      return (id: number) => batches.load(id);
    };
    const neighbour = (read: (run: Run) => Promise<Run | undefined>) => {
      const known = new Map<number, Promise<Run | undefined>>();
      return (run: Run) => known.get(run.id) ?? known.set(run.id, read(run)).get(run.id);
    };
    // Large builds and artifact lists are read one at a time and not cached. They count towards the answer's size even
    // if little of them is shown.
    const largeReads = new KeyedMutex();
    let largeBytes = 0;
    const readLarge = <Found>(read: () => Promise<Found>) =>
      largeReads.run('', async () => {
        await call.waitIfLarge(largeBytes);
        const found = await read();
        largeBytes += sizeOf(found);
        return found;
      });
    const shown = ({ id, versionId }: BuildWithJob, view: BuildDto) => ({ id, versionId, view });
    const smallBuild = batched(async (ids) => {
      const rows = await builds.findSmall(ids);
      const views = await responses.showAll(rows);
      const byId = new Map(rows.map((row, index) => [row.id, shown(row, views[index] as BuildDto)]));
      return ids.map((id) => byId.get(id));
    }, BOUNDED_CACHE);
    const largeBuild = (id: number) => builds.findOrFail(id).then(async (row) => shown(row, await responses.show(row)));
    const shortList = batched((ids) => artifactLists.shortListsOf(ids), BOUNDED_CACHE);
    return {
      base,
      tenant,
      children: (folder: Item) => itemTree.children(tenant, folder),
      configXml: (item: Item) => itemTree.configXml(tenant, item),
      linked: (job: Job, end: 'upstream' | 'downstream') => itemTree.linked(job, end),
      versionOf: (job: Job) => versions.get(job.versionId),
      stats: (jobId: number) => jobStats.get(jobId),
      newestRuns: (jobId: number, from: number, count: number) => runQueries.before(jobId, ABOVE_ALL_IDS, from, count),
      firstRun: (jobId: number) => runQueries.after(jobId, 0),
      runsForHealthReport: (jobId: number) => runQueries.forHealthReport(jobId),
      latest: batched((jobIds) => runQueries.latest(jobIds)),
      /** Finds deleted jobs too. */
      job: batched<Job>(async (ids) => inOrder(ids, await itemQueries.jobsWithIds(ids), 'job')),
      run: batched(async (ids) => inOrder(ids, await runQueries.withIds(ids), 'build')),
      next: neighbour(({ jobId, id }) => runQueries.after(jobId, id)),
      previous: neighbour(async ({ jobId, id }) => (await runQueries.before(jobId, id, 0, 1))[0]),
      /** The build with the job version that it was accepted with. */
      build: async (id: number): Promise<[BuildDto, JobVersion]> => {
        const { view, versionId } = (await smallBuild(id)) ?? (await readLarge(() => largeBuild(id)));
        return [view, await versions.get(versionId)];
      },
      artifacts: async (id: number) => (await shortList(id)) ?? readLarge(() => artifactLists.pathsOf(id)),
    };
  }
}
