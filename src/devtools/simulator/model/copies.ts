import type { Jenkins } from './jenkins';
import type { RunName } from './questions';

/* Plays the routes of the hook's part `copies`. A simulated file has no permissions or time, and is never a link. */

interface Delivery extends RunName {
  id: string;
  from: { number: number };
  file?: { path: string };
}

export function describeArtifacts({ hookParts }: Jenkins, name: RunName): object {
  const run = hookParts.run(name);
  const paths = run && Object.keys(run.record.artifacts).sort();
  return { files: paths?.map((path) => ({ path, mode: -1, modifiedMs: null, link: null })) ?? null };
}

export function receiveArtifact({ hookParts, files }: Jenkins, delivery: Delivery, body: Buffer): object {
  const { id, from, file } = delivery;
  const question = hookParts.run(delivery)?.questions.get(id);
  if (question?.step !== 'copyArtifacts') return { outcome: 'ended' };
  const { workspace, target, includeBuildNumberInTargetPath } = question.args as Record<string, string | undefined>;
  const path = [workspace, target, includeBuildNumberInTargetPath && from.number, file?.path].filter(Boolean).join('/');
  if (file) files.write(path, body.toString('latin1'));
  else files.makeDirectory(path);
  return { outcome: 'written' };
}
