import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { StartError } from '../config/settings';

export interface ChildServer {
  url: string;
  stop: () => Promise<void>;
}

const RESTART_PAUSE_MS = 1000;

/**
 * The shell writes the server's process id to the file `$0`, and stops the server when its standard input closes, which
 * also happens when this process is killed outright. It exits when the server does.
 */
const SUPERVISOR_SCRIPT =
  'exec 3<&0; "$@" & server=$!; echo $server >"$0"; (read -r _ <&3; kill $server) & wait $server';

const pidFileOf = (socket: string) => `${socket}.pid`;

export const listens = (socket: string) =>
  new Promise<boolean>((resolve) => {
    const probe = connect(socket, () => {
      probe.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });

export const lastLines = (text: string) => text.trim().split('\n').slice(-5).join('\n');

function launch(command: string[], socket: string, logFile: string) {
  const output = openSync(logFile, 'a');
  // In a process group of its own, so that Ctrl-C reaches only us and we can finish writing first.
  const child = spawn('sh', ['-c', SUPERVISOR_SCRIPT, pidFileOf(socket), ...command], {
    detached: true,
    stdio: ['pipe', output, output],
  });
  closeSync(output);
  return { child, exited: once(child, 'exit') };
}

/** Starts a server that can't outlive this process, and waits until it listens on `socket`. If it dies it is started again. */
export async function startChild(command: string[], socket: string, logFile: string): Promise<() => Promise<void>> {
  writeFileSync(logFile, '');
  let running = launch(command, socket, logFile);
  while (!(await listens(socket))) {
    if (running.child.exitCode !== null || running.child.signalCode !== null) {
      const output = lastLines(readFileSync(logFile, 'utf8'));
      throw new StartError(`${command[0]} did not start. The end of ${logFile}:\n${output}`);
    }
    await delay(25);
  }
  const stopping = new AbortController();
  const restarting = (async () => {
    for (;;) {
      await running.exited;
      await delay(RESTART_PAUSE_MS, undefined, { signal: stopping.signal });
      running = launch(command, socket, logFile);
    }
  })().catch(() => undefined);
  return async () => {
    stopping.abort();
    running.child.stdin?.destroy();
    await restarting;
  };
}

/** Stops a server whose shell was killed along with its jsched. While its socket answers, its process id is still its own. */
export async function stopOrphan(socket: string): Promise<void> {
  if (!(await listens(socket))) return;
  const pid = Number(await readFile(pidFileOf(socket), 'utf8').catch(() => ''));
  if (!(pid > 0)) return;
  try {
    process.kill(pid);
  } catch {
    return;
  }
  while (await listens(socket)) await delay(25);
}
