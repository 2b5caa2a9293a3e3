import type { Run } from '../model/run';
import type { WorkspaceFiles } from './workspace-files';

/** Archives the files that fit Ant patterns, and returns how many did. */
export function archive(run: Run, files: WorkspaceFiles, directory: string, includes: string, excludes = ''): number {
  const paths = files.list(directory).filter((path) => fits(path, includes) && !fits(path, excludes));
  for (const path of paths) run.record.artifacts[path] = files.read(`${directory}/${path}`) ?? '';
  return paths.length;
}

export const noArtifactsMessage = (includes: string) =>
  `No artifacts found that match the file pattern "${includes}". Configuration error?`;

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

function fits(path: string, patterns: string): boolean {
  return patterns.split(',').some((pattern) => {
    const glob = pattern.trim().replace(/\/$/, '/**');
    const source = glob.replace(/\*\*\/?|[^\w/]/g, (token) => WILDCARDS[token] ?? `\\${token}`);
    return new RegExp(`^${source}$`).test(path);
  });
}
