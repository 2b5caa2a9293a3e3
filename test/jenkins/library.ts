import { execFileSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { temporaryFolder } from '../support/cleanup';

/** A git repository with these files on its branch `main`. */
export async function libraryWith(files: Record<string, string>) {
  const folder = await temporaryFolder();
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  const git = (...words: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...words], { cwd: folder });
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git('commit', '--quiet', '-m', 'library');
  return folder;
}

/** The step that loads such a repository as a library. */
export const loading = (folder: string) =>
  `library identifier: 'own@main', changelog: false, retriever: modernSCM([$class: 'GitSCMSource', remote: '${folder}'])`;
