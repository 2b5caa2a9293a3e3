import { Injectable } from '@nestjs/common';
import type { Attempt } from '../builds/rows';
import type { JenkinsClient } from '../jenkins/jenkins-client';
import { Database } from '../platform/database';
import { Log, messageOf } from '../platform/log';
import { KeepChecks } from './keep-checks';

/** So many paths of the greatest length fit a row. */
const MOST_LISTED = 3000;

/** Which artifacts each finished execution left, so that they can be listed without its controller. */
@Injectable()
export class ArtifactLists {
  constructor(
    private readonly database: Database,
    private readonly keepChecks: KeepChecks,
    private readonly log: Log,
  ) {}

  /** Says whether there are any, or nothing if that could not be learnt. It never fails, so it need not be awaited. */
  async note(
    client: JenkinsClient,
    { id, buildId, job, marker }: Attempt,
    number: number,
  ): Promise<boolean | undefined> {
    try {
      const seen = await client.executions.glance({ job, number }, MOST_LISTED);
      if (seen?.marker !== marker) return undefined;
      if (seen.keepLog) await this.keepChecks.adoptKeepLog(buildId);
      if (seen.paths.length > 0)
        await this.database.execute('REPLACE INTO artifact_lists VALUES (?, ?)', [id, JSON.stringify(seen.paths)]);
      return seen.paths.length > 0;
    } catch (error) {
      this.log.warn("a build's artifacts could not be listed", { buildId, problem: messageOf(error) });
      return undefined;
    }
  }

  /** Those of each build's latest attempt, by the build's id. */
  async of(buildIds: readonly number[]): Promise<Map<number, string[]>> {
    const rows = await this.database.rows<{ id: number; paths: string }>(
      `SELECT b.id, l.paths FROM builds b STRAIGHT_JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
       STRAIGHT_JOIN artifact_lists l ON l.attemptId = a.id WHERE b.id IN (?)`,
      [buildIds],
    );
    return new Map(rows.map(({ id, paths }) => [id, JSON.parse(paths) as string[]]));
  }
}
