import { Injectable } from '@nestjs/common';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { Log, messageOf } from '../../platform/logging/log';
import { MB, portions } from '../../platform/util/sizes';
import type { Attempt } from '../lifecycle/attempt.entity';
import { BuildsRepository } from '../lifecycle/builds.repository';
import { ArtifactsQueries } from './artifacts.queries';
import { ArtifactListsRepository } from './records/artifact-lists.repository';

const MAX_LISTED = 3000;
const MAX_BYTES = 2 * MB;

/** Records which artifacts each finished execution left, so that they can be listed without its controller. */
@Injectable()
export class ArtifactListsService {
  constructor(
    private readonly lists: ArtifactListsRepository,
    private readonly queries: ArtifactsQueries,
    private readonly builds: BuildsRepository,
    private readonly log: Log,
  ) {}

  /**
   * Returns whether the execution has artifacts, or undefined if that could not be found out. It never fails, so it
   * need not be awaited.
   */
  async record(
    client: JenkinsClient,
    { id, buildId, job, marker }: Attempt,
    number: number,
  ): Promise<boolean | undefined> {
    try {
      const seen = await client.executions.artifactSummary({ job, number }, MAX_LISTED);
      if (seen?.marker !== marker) return undefined;
      if (seen.keepLog) await this.builds.keepForeverUnlessChecked(buildId);
      const [paths] = portions(seen.paths, MAX_BYTES);
      if (paths) await this.lists.replace(id, paths);
      return seen.paths.length > 0;
    } catch (error) {
      this.log.warn("a build's artifacts could not be listed", { buildId, problem: messageOf(error) });
      return undefined;
    }
  }

  /** The artifacts of the build's latest attempt. */
  pathsOf(buildId: number): Promise<string[]> {
    return this.queries.listedPathsOf(buildId);
  }

  /** As `pathsOf`, for many builds, in their order. Null stands for a list that is long. */
  shortListsOf(buildIds: readonly number[]): Promise<(string[] | null)[]> {
    return this.queries.shortListsOf(buildIds);
  }
}
