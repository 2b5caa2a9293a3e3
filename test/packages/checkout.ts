import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { ROOT, run } from './tools';
import { publicFolder } from './user';

/** A copy of the working tree as a clone would have it, with the ignored folders that are named. */
export async function copyCheckout(...ignored: string[]) {
  const copy = join(await publicFolder(), 'a checkout');
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: ROOT });
  const paths = [...listed.split('\0'), ...ignored].filter((path) => path && existsSync(join(ROOT, path)));
  await Promise.all(paths.map((path) => cp(join(ROOT, path), join(copy, path), { recursive: true })));
  return copy;
}

/** Without what an outer `npm run` has told its children about its own project. */
export const npmEnvironment = () => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_[a-z]|NODE_ENV$)/.test(name))),
  SCARF_ANALYTICS: 'false',
});

export const npm = (cwd: string, ...words: string[]) => run('npm', words, { cwd, env: npmEnvironment() });
