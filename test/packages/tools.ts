import { execFile, type ExecFileOptions } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { condaProgram } from '../../rig/conda.mjs';
import { Settings } from '../../src/platform/config/settings';

export const ROOT = join(__dirname, '../..');
export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
export const MANIFEST = JSON.parse(read('package.json'));

/** A program that scripts/setup-conda.sh installs. */
export const tool = (name: string) => condaProgram('packages', name);

/** The stdout of a program. If it fails, the error has its stderr. */
export async function run(program: string, words: string[], options: ExecFileOptions = {}) {
  return (await promisify(execFile)(program, words, { maxBuffer: 2 ** 26, ...options, encoding: 'utf8' })).stdout;
}

const NODES_OWN = ['NODE_ENV', 'NODE_EXTRA_CA_CERTS'];

/** Each name is a setting, and the scheduler takes the values. */
export function expectSettings(environment: Record<string, string>) {
  const listed = read('.env.example');
  const unknown = Object.keys(environment).filter((name) => !NODES_OWN.includes(name) && !listed.includes(`#${name}=`));
  expect(unknown).toEqual([]);
  Settings.checkPresent(environment);
}

/** A Dockerfile's instructions, each with its continuation lines. */
export const instructionsOf = (path: string) =>
  [
    ...read(path)
      .replaceAll('\\\n', '')
      .matchAll(/^([A-Z]+) (.*)$/gm),
  ].map(([, verb, rest]) => ({ verb, rest }));

const lastOf = (path: string, wanted: string) => instructionsOf(path).findLast(({ verb }) => verb === wanted).rest;

export const pairsIn = (text: string): Record<string, string> =>
  Object.fromEntries([...text.matchAll(/(\w+)=(\S+)/g)].map(([, name, value]) => [name, value]));

/** What a Dockerfile says about running its image. */
export const imageOf = (path: string) => ({
  user: lastOf(path, 'USER'),
  environment: pairsIn(lastOf(path, 'ENV')),
  healthCheck: JSON.parse(lastOf(path, 'HEALTHCHECK').split(' CMD ')[1]) as string[],
});
