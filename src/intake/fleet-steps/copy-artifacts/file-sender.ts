import { Readable } from 'node:stream';
import type { ExecutedAttempt } from '../../../builds/artifacts/records/execution-access';
import type { Delivery, ListedArtifact } from '../../../jenkins/client/artifact-calls';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { oneLine, quoted } from '../../../platform/text/words';
import { StepFailure } from '../fleet-step';
import type { SourceFiles } from './source-files';

const FILES_AT_ONCE = 4;

/** The workspace can't take files at present: its agent is offline, or its Pipeline has yet to resume. */
export class WorkspaceAway extends Error {}

/** Streams one step's files from wherever they are into its workspace. Sending them again does no harm. */
export class FileSender {
  constructor(
    private readonly sourceFiles: SourceFiles,
    private readonly source: ExecutedAttempt,
    private readonly client: JenkinsClient,
    private readonly step: Omit<Delivery, 'file'>,
  ) {}

  /** `files` has them by their paths below the target. No request is still under way when it ends. */
  async send(files: Map<string, ListedArtifact>): Promise<void> {
    await this.deliver(Readable.from([]));
    const left = files.entries();
    const errors: unknown[] = [];
    const work = async () => {
      for (const [path, artifact] of left) {
        if (errors.length > 0) return;
        const deliver = (bytes: Readable) => this.deliver(bytes, { ...artifact, path });
        await (artifact.link ? deliver(Readable.from([])) : this.sourceFiles.read(this.source, artifact.path, deliver));
      }
    };
    await Promise.all(
      Array.from({ length: FILES_AT_ONCE }, () => work().catch((error: unknown) => errors.push(error))),
    );
    if (errors.length > 0) throw errors[0];
  }

  private async deliver(bytes: Readable, file?: ListedArtifact): Promise<void> {
    const { outcome, problem = '' } = await this.client.artifacts.deliver({ ...this.step, file }, bytes);
    if (outcome === 'written') return;
    if (outcome !== 'failed') throw new WorkspaceAway("The workspace's node is not online.");
    throw new StepFailure(`Failed to copy ${file ? quoted(file.path) : 'to the target'}: ${oneLine(problem, 500)}`);
  }
}
