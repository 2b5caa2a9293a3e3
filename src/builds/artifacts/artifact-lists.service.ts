import { Injectable } from '@nestjs/common';
import type { Attempt } from '../lifecycle/attempt.entity';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { Database } from '../../platform/database/database';
import { Log, messageOf } from '../../platform/logging/log';
import { KB, MB, portions } from '../../platform/util/sizes';
import { KeepChecksRepository } from './discarding/keep-checks.repository';

const MOST_LISTED = 3000;
const MOST_BYTES = 2 * MB;
/** Lists up to this size are read many at a time. */
const SHORT_BYTES = 32 * KB;

const LATEST = `FROM builds b STRAIGHT_JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
  STRAIGHT_JOIN artifact_lists l ON l.attemptId = a.id`;

/** Which artifacts each finished execution left, so that they can be listed without its controller. */
@Injectable()
export class ArtifactListsService {
  constructor(
    private readonly database: Database,
    private readonly keepChecks: KeepChecksRepository,
    private readonly log: Log,
  ) {}

  /** Says whether there are any, or nothing if that could not be learnt. It never fails, so it need not be awaited. */
  async record(
    client: JenkinsClient,
    { id, buildId, job, marker }: Attempt,
    number: number,
  ): Promise<boolean | undefined> {
    try {
      const seen = await client.executions.artifactSummary({ job, number }, MOST_LISTED);
      if (seen?.marker !== marker) return undefined;
      if (seen.keepLog) await this.keepChecks.adoptKeepLog(buildId);
      const [paths] = portions(seen.paths, MOST_BYTES);
      if (paths) await this.database.execute('REPLACE INTO artifact_lists VALUES (?, ?)', [id, JSON.stringify(paths)]);
      return seen.paths.length > 0;
    } catch (error) {
      this.log.warn("a build's artifacts could not be listed", { buildId, problem: messageOf(error) });
      return undefined;
    }
  }

  /** Those of the build's latest attempt. */
  async pathsOf(buildId: number): Promise<string[]> {
    const [row] = await this.database.rows<{ paths: string }>(`SELECT l.paths ${LATEST} WHERE b.id = ?`, [buildId]);
    return JSON.parse(row?.paths ?? '[]') as string[];
  }

  /** As `of`, for many builds, in their order. Null stands for a list that is long. */
  async shortListsOf(buildIds: readonly number[]): Promise<(string[] | null)[]> {
    const rows = await this.database.rows<{ id: number; paths: string }>(
      `SELECT b.id, IF(LENGTH(l.paths) > ${SHORT_BYTES}, 'null', l.paths) AS paths ${LATEST} WHERE b.id IN (?)`,
      [buildIds],
    );
    const lists = new Map(rows.map(({ id, paths }) => [id, paths]));
    return buildIds.map((id) => JSON.parse(lists.get(id) ?? '[]') as string[] | null);
  }
}
