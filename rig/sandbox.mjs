import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

/** Each line names the living process groups. The input also ends when this process is killed outright. */
const REAPER = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

/** Owns the temporary folder and every process of a run, none of which outlives it. */
export class Sandbox {
  folder = mkdtempSync(join(tmpdir(), 'jsched-chaos-'));
  #reaper = spawn('sh', ['-c', REAPER, 'sh', this.folder], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  #children = new Set();
  #ports = new Set();
  #closing = false;

  /** Runs `work`, clears up and exits with the code that it returns. `salvage` sees the folder last. */
  static async run(work, salvage = () => undefined) {
    const sandbox = new Sandbox();
    const interrupted = new Promise((resolve, reject) => {
      sandbox.fail = reject;
      process.on('uncaughtException', reject);
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
        process.on(signal, () => resolve(128 + constants.signals[signal]));
    });
    const code = await Promise.race([work(sandbox), interrupted]).catch((error) => {
      console.error('The run broke off:', error);
      return 2;
    });
    try {
      salvage(sandbox.folder);
    } finally {
      await sandbox.close();
    }
    process.exit(code);
  }

  directory(name) {
    const path = join(this.folder, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Below the range that the system hands out, so that nothing takes it while its server is dead. */
  async port() {
    for (;;) {
      const port = randomInt(10_000, 32_000);
      if (this.#ports.has(port)) continue;
      this.#ports.add(port);
      const server = createServer().listen(port, '127.0.0.1');
      if (await once(server, 'listening').catch(() => false)) {
        await once(server.close(), 'close');
        return port;
      }
    }
  }

  /** An exit fails the run unless `mayExit` is set on the child. */
  spawn(name, [program, ...args], { env = {}, ipc = false } = {}) {
    if (this.#closing) throw new Error('the run is over');
    const logFile = join(this.directory('logs'), `${name}.log`);
    const output = openSync(logFile, 'a');
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { PATH: `${process.env.PATH}:/usr/sbin:/usr/local/sbin`, TMPDIR: this.folder, ...env },
      detached: true,
      stdio: ['ignore', output, output, ...(ipc ? ['ipc'] : [])],
    });
    closeSync(output);
    child.on('error', (error) => this.fail(new Error(`${name}: ${error.message}`)));
    if (!child.pid) return child;
    this.#children.add(child);
    this.#tellReaper();
    child.exited = new Promise((resolve) => {
      child.once('exit', (code, signal) => {
        this.#children.delete(child);
        this.#tellReaper();
        resolve(code);
        if (child.mayExit || this.#closing) return;
        const tail = readFileSync(logFile, 'utf8').trim().split('\n').slice(-20).join('\n');
        this.fail(new Error(`${name} exited by itself (${signal ?? code}). The end of its log:\n${tail}`));
      });
    });
    child.end = (signal) => {
      child.mayExit = true;
      child.kill(signal);
      return child.exited;
    };
    return child;
  }

  #tellReaper() {
    if (!this.#closing) this.#reaper.stdin.write(`${[...this.#children].map(({ pid }) => pid).join(' ')}\n`);
  }

  async close() {
    this.#closing = true;
    this.#reaper.stdin.end();
    await Promise.all([once(this.#reaper, 'exit'), ...[...this.#children].map(({ exited }) => exited)]);
  }
}
