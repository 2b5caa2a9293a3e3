import type { Reply } from '../fleet-step';
import type { CopyArgs } from './copy-args';
import type { Files, Source } from './copy-planner';

/* The replies to `copyArtifacts`, in the plugin's words. The step ends at `done`. */

const CHOSEN = /^chosen (\d+)$/;

/** The step keeps the state of its last reply, and so keeps the choice for a later leader. */
export const chosenState = ({ attempt }: Source): string => `chosen ${attempt.id}`;

export function chosenAttemptIn(told: string | null): number | undefined {
  const id = CHOSEN.exec(told ?? '')?.[1];
  return id === undefined ? undefined : Number(id);
}

export const failed = (why: string): Reply => ({ state: 'failed', fail: why });

export function noBuildReply({ projectName, optional }: CopyArgs): Reply {
  const message = `Unable to find a build for artifact copy from: ${projectName}`;
  return optional ? { state: 'done', log: message } : failed(message);
}

/** For when the files have arrived. */
export function lastReply({ projectName, filter, optional }: CopyArgs, { job, number }: Source, files: Files): Reply {
  const count = files?.matched ?? 0;
  const lines = [
    files &&
      `Copied ${count} artifact${count === 1 ? '' : 's'} from "${job.name.replaceAll('/', ' » ')}" build number ${number}`,
    [...(files?.files.values() ?? [])].some(({ mode }) => mode === null) &&
      "Their permissions and times are not known, as no hook reported them from that build's controller.",
  ];
  const log = lines.filter(Boolean).join('\n') || undefined;
  if (count > 0 || optional) return { state: 'done', log };
  return { ...failed(`Failed to copy artifacts from ${projectName} with filter: ${filter.trim() || '**'}`), log };
}
