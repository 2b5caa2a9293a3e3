import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, chown, copyFile, mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Api } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { until } from '../support/until';
import { run } from './tools';

const IS_ROOT = process.getuid() === 0;
const IDS = IS_ROOT ? { uid: 65_534, gid: 65_534 } : {};

/** A temporary folder that every user can read. */
export async function publicFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'jsched-test-'));
  onCleanup(() => rm(folder, { recursive: true, force: true }));
  await chmod(folder, 0o755);
  return folder;
}

async function isPublic(path: string): Promise<boolean> {
  return path === '/' || (((await stat(path)).mode & 0o001) !== 0 && isPublic(dirname(path)));
}

/** The processes whose command lines name that folder. Those that have ended have none. */
export async function processesIn(folder: string) {
  const lines = (await run('ps', ['-A', '-ww', '-o', 'pid=,args='])).split('\n');
  return lines
    .filter((line) => line.includes(`${folder}/`))
    .map((line) => ({ pid: parseInt(line), program: line.trim().split(' ')[1].split('/').at(-1) }));
}

/** Someone who isn't root: nobody if the tests run as root. Their home has a space in its name, and their PATH no sbin. */
export class User {
  private constructor(
    readonly home: string,
    readonly environment: { PATH: string; HOME: string; TMPDIR: string },
  ) {}

  static async withPrograms(...bins: string[]) {
    const folder = await publicFolder();
    const [home, temporary] = [join(folder, 'my home'), join(folder, 't')];
    for (const own of [home, temporary]) {
      await mkdir(own);
      if (IS_ROOT) await chown(own, IDS.uid, IDS.gid);
    }
    // Root's Node may be in root's home.
    const reachable = !IS_ROOT || (await isPublic(process.execPath));
    if (!reachable) await copyFile(process.execPath, join(folder, 'node'));
    const usual = process.env.PATH.split(':').filter((path) => !/\/sbin$|node_modules/.test(path));
    const PATH = [...bins, reachable ? dirname(process.execPath) : folder, ...usual].join(':');
    return new User(home, { PATH, HOME: home, TMPDIR: temporary });
  }

  run = (program: string, words: string[], more: Record<string, string> = {}) =>
    run(program, words, { ...IDS, cwd: this.home, env: { ...this.environment, ...more } });

  /** `jsched serve`, once it listens. */
  async serve(more: Record<string, string> = {}) {
    const env = { ...this.environment, ...more, HOST: '127.0.0.1', PORT: '0' };
    const child = spawn('jsched', ['serve'], { ...IDS, cwd: this.home, env });
    let said = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said += text));
    const exited = once(child, 'exit');
    const end = async (signal: NodeJS.Signals) => {
      child.kill(signal);
      return (await exited)[0];
    };
    onCleanup(() => end('SIGTERM'));
    const listening = () => /^.*"listening".*\n/m.exec(said)?.[0];
    await until(() => listening() ?? child.exitCode, 90_000);
    if (!listening()) throw new Error(`jsched serve exited with ${child.exitCode}: ${said}`);
    const { url, adminTokenFile } = JSON.parse(listening());
    const token = more.JSCHED_ADMIN_TOKEN ?? (await this.run('cat', [adminTokenFile])).trim();
    return Object.assign(new Api(url, token), { end });
  }
}
