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
import { ItemTree } from './item-tree';
import { ItemQueries } from './item.queries';
import { type Run, RunQueries } from './run.queries';

export type AnswerLoader = ReturnType<AnswerLoaderFactory['create']>;

/** Retention may take a build between two queries of one answer. */
const inOrder = <Row extends { id: number }>(ids: readonly number[], rows: Row[], what: string): (Row | Error)[] => {
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.map((id) => byId.get(id) ?? Problem.notFound(`${what} ${id}`));
};

const BATCH = 200;

/** For what may be too large to keep for a whole answer, which at some depth comes by the same builds again and again. */
const LATELY = { max: BATCH };

/** Gives one answer what it reads with. What the entries of a list ask for at the same moment is read in one query. */
@Injectable()
export class AnswerLoaderFactory {
  constructor(
    private readonly itemQueries: ItemQueries,
    private readonly builds: BuildsRepository,
    private readonly itemTree: ItemTree,
    private readonly runQueries: RunQueries,
    private readonly versions: JobVersionsService,
    private readonly records: JobStatsService,
    private readonly answers: BuildResponses,
    private readonly artifactLists: ArtifactListsService,
  ) {}

  create(call: JenkinsCall) {
    const { base, tenant } = call;
    const { itemQueries, builds, itemTree: items, runQueries: runs, versions, records, answers, artifactLists } = this;
    const loader = <Found>(read: (ids: readonly number[]) => Promise<(Found | Error)[]>, room?: { max: number }) => {
      const batches = new DataLoader<number, Found>(read, {
        cacheMap: room ? new LRUCache<number, Promise<Found>>(room) : new Map<number, Promise<Found>>(),
        maxBatchSize: BATCH,
      });
      return (id: number) => batches.load(id);
    };
    const neighbour = (read: (run: Run) => Promise<Run | undefined>) => {
      const known = new Map<number, Promise<Run | undefined>>();
      return (run: Run) => known.get(run.id) ?? known.set(run.id, read(run)).get(run.id);
    };
    // What is large is read one at a time, is not kept, and counts towards the answer's size even if little of it is shown.
    const largeReads = new KeyedMutex();
    let largeBytes = 0;
    const large = <Found>(read: () => Promise<Found>) =>
      largeReads.run('', async () => {
        await call.makeRoom(largeBytes);
        const found = await read();
        largeBytes += sizeOf(found);
        return found;
      });
    const shown = ({ id, versionId }: BuildWithJob, view: BuildDto) => ({ id, versionId, view });
    const smallBuild = loader(async (ids) => {
      const rows = await builds.findSmall(ids);
      const views = await answers.showAll(rows);
      const byId = new Map(rows.map((row, index) => [row.id, shown(row, views[index] as BuildDto)]));
      return ids.map((id) => byId.get(id));
    }, LATELY);
    const largeBuild = (id: number) => builds.findOrFail(id).then(async (row) => shown(row, await answers.show(row)));
    const shortList = loader((ids) => artifactLists.shortListsOf(ids), LATELY);
    return {
      base,
      tenant,
      items,
      runs,
      versions,
      records,
      latest: loader((jobIds) => runs.latest(jobIds)),
      /** Deleted ones too. */
      job: loader<Job>(async (ids) => inOrder(ids, await itemQueries.jobsWithIds(ids), 'job')),
      run: loader(async (ids) => inOrder(ids, await runs.withIds(ids), 'build')),
      next: neighbour(({ jobId, id }) => runs.after(jobId, id)),
      previous: neighbour(async ({ jobId, id }) => (await runs.before(jobId, id, 0, 1))[0]),
      /** With the version that it was accepted with. */
      build: async (id: number): Promise<[BuildDto, JobVersion]> => {
        const { view, versionId } = (await smallBuild(id)) ?? (await large(() => largeBuild(id)));
        return [view, await versions.get(versionId)];
      },
      artifacts: async (id: number) => (await shortList(id)) ?? large(() => artifactLists.pathsOf(id)),
    };
  }
}
