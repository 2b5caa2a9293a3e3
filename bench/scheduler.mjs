import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url));
export const TOKEN = 'token-for-benchmarks';

export const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`;

/** `extra` is more of the job's XML, such as its parameters. */
export const shellJob = (command, extra = '') =>
  `<project>${extra}<concurrentBuild>true</concurrentBuild><builders><hudson.tasks.Shell><command>${command}</command></hudson.tasks.Shell></builders></project>`;

export const apiAt = (url) => async (method, path, body, tenant) => {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  if (tenant) headers['x-tenant'] = tenant;
  const answer = await fetch(`${url}${path.startsWith('/jenkins/') ? '' : '/api/v1'}${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  if (!answer.ok) throw new Error(`${method} ${path}: ${await answer.text()}`);
  return answer.status === 204 ? undefined : answer.json();
};

/**
 * Runs `work` against `jsched serve` in a process of its own, on a private MariaDB and Redis. It gets a function that
 * calls the API, and one that runs a command and gives its `--json`.
 */
export async function withScheduler(settings, work) {
  const folder = await mkdtemp(join(tmpdir(), 'jsched-bench-'));
  const env = {
    PATH: process.env.PATH,
    PORT: '0',
    JSCHED_ADMIN_TOKEN: TOKEN,
    JSCHED_CALLBACK_ALLOW: '127.0.0.1',
    ...settings,
  };
  const child = spawn(process.execPath, [MAIN, 'serve'], { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  try {
    const url = await new Promise((resolve, reject) => {
      createInterface(child.stdout).on('line', (line) => {
        if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
        if (line.includes('"level":"error"')) console.error(line);
      });
      child.on('exit', () => reject(new Error('jsched serve did not start')));
    });
    const jsched = async (words, variables) => {
      const options = { env: { JSCHED_URL: url, JSCHED_TOKEN: TOKEN, ...variables }, cwd: folder, maxBuffer: Infinity };
      return JSON.parse((await promisify(execFile)(process.execPath, [MAIN, ...words, '--json'], options)).stdout);
    };
    return await work(apiAt(url), jsched);
  } finally {
    child.kill();
    await exited;
    await rm(folder, { recursive: true });
  }
}
