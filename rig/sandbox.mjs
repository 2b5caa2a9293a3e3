import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './wait.mjs';

/**
 * A shell script that reads lines of process group ids. When its input ends, as it also does when this process is
 * killed outright, it kills the groups of the last line and removes the folder.
 */
const CLEANER = `
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`;

const START_TIMEOUT_MS = 90_000;

/** A temporary folder, and processes that run in it. None of them outlives the sandbox or this process. */
export class Sandbox {
  /** Rejects when a process exits by itself, or `fail` is called. */
  failure = new Promise((_, reject) => (this.fail = reject));
  #cleaner;
  #children = new Set();
  #closing;

  constructor(parent = tmpdir()) {
    this.folder = mkdtempSync(join(parent, 'jsched-'));
    this.failure.catch(() => undefined);
    const options = { detached: true, stdio: ['pipe', 'ignore', 'ignore'] };
    this.#cleaner = spawn('sh', ['-c', CLEANER, 'sh', this.folder], options);
  }

  directory(name) {
    const path = join(this.folder, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** The file to which the processes of that name write their `stdout` or `stderr`. */
  logFile(name, stream) {
    return join(this.directory('logs'), `${name}.${stream}.log`);
  }

  /** The child also has `exited` and `end(signal)`, which give its exit code. Set its `mayExit` if it may end by itself. */
  spawn(name, [program, ...args], { env = {}, ipc = false } = {}) {
    if (this.#closing) throw new Error('the sandbox is closed');
    const outputs = ['stdout', 'stderr'].map((stream) => openSync(this.logFile(name, stream), 'a'));
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { PATH: `${process.env.PATH}:/usr/sbin:/usr/local/sbin`, TMPDIR: this.folder, ...env },
      detached: true,
      stdio: ['ignore', ...outputs, ...(ipc ? ['ipc'] : [])],
    });
    outputs.forEach(closeSync);
    child.on('error', () => undefined);
    if (!child.pid) throw new Error(`${program} can't be started. Is it installed?`);
    this.#children.add(child);
    this.#tellCleaner();
    child.exited = new Promise((resolve) => {
      child.once('exit', (code, signal) => {
        this.#children.delete(child);
        this.#tellCleaner();
        resolve(code);
        if (!child.mayExit && !this.#closing) this.fail(this.#error(name, `exited by itself (${signal ?? code})`));
      });
    });
    child.end = (signal) => {
      child.mayExit = true;
      child.kill(signal);
      return child.exited;
    };
    return child;
  }

  /** Runs a program that must succeed. */
  async run(name, command) {
    const child = Object.assign(this.spawn(name, command), { mayExit: true });
    if ((await child.exited) !== 0) throw this.#error(name, 'failed');
  }

  /** Spawns a server, and returns its child once `isReady` holds. */
  async startServer(name, command, isReady, options) {
    const child = this.spawn(name, command, options);
    const hasExited = () => !this.#children.has(child);
    const settled = await until(() => hasExited() || isReady(), START_TIMEOUT_MS).catch(() => false);
    if (hasExited() || !settled) throw this.#error(name, 'did not start');
    return child;
  }

  close() {
    this.#cleaner.stdin.end();
    return (this.#closing ??= Promise.all([
      once(this.#cleaner, 'exit'),
      ...[...this.#children].map((it) => it.exited),
    ]));
  }

  #error(name, words) {
    if (this.#closing) return new Error(`${name} ${words}, as its sandbox was closed`);
    const tailOf = (stream) =>
      readFileSync(this.logFile(name, stream), 'utf8').trim().split('\n').slice(-15).join('\n');
    return new Error(`${name} ${words}. The end of its output:\n${tailOf('stdout')}\n${tailOf('stderr')}`);
  }

  #tellCleaner() {
    if (!this.#closing) this.#cleaner.stdin.write(`${[...this.#children].map(({ pid }) => pid).join(' ')}\n`);
  }
}
