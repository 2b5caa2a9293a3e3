import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { JenkinsError } from '../jenkins-error';
import type { ExecutionRef } from '../syntax/job-name';
import type { ExecutionCalls } from './execution-calls';
import type { HookCalls } from './hook-calls';
import type { MarkedRun } from './question-calls';

const listedArtifact = z.object({
  path: z.string(),
  /** Unix permissions, or -1 where the system has none. Null, as the other two are, if the hook didn't say. */
  mode: z.int().min(-1).max(0o7777).nullable(),
  modifiedMs: z.int().nullable(),
  /** Where a symbolic link points. Empty if it leads out of the artifacts, so that Jenkins neither serves nor copies it. */
  link: z.string().max(4096).nullable(),
});
export type ListedArtifact = z.infer<typeof listedArtifact>;

const received = z.object({
  /** `offline`: the workspace's agent is. `ended`: the step has. */
  outcome: z.enum(['written', 'failed', 'offline', 'ended']),
  problem: z.string().optional(),
});
export type Received = z.infer<typeof received>;

/** For the open `copyArtifacts` question `id`: a file of the build `from`, or without one, its target folder alone. */
export type Delivery = MarkedRun & { id: string; from: ExecutionRef; file?: ListedArtifact };

/** The routes of the hook's part `copies`. */
export class ArtifactCalls {
  constructor(
    private readonly hook: HookCalls,
    private readonly executions: ExecutionCalls,
  ) {}

  /** Only the paths are known without the part, or if it fails or has too much to say. */
  async list(ref: MarkedRun): Promise<ListedArtifact[]> {
    const answer = z.object({ files: z.array(listedArtifact).nullable() });
    const described = await this.hook
      .call('artifacts', ref, answer, { repeatable: true })
      .catch((error: JenkinsError) =>
        (error.fromJenkins && !error.starting) || error.kind === 'garbled' ? null : Promise.reject(error),
      );
    if (described?.files) return described.files;
    return (await this.executions.artifacts(ref)).map(({ path }) => ({
      path,
      mode: null,
      modifiedMs: null,
      link: null,
    }));
  }

  deliver(delivery: Delivery, body: Readable): Promise<Received> {
    return this.hook.upload('copy-artifact', delivery, body, received);
  }
}
