import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onCleanup } from '../support/cleanup';

/** A program that runs until the test ends. */
export function start(program: string, words: string[], env: NodeJS.ProcessEnv = process.env) {
  const child = spawn(program, words, { env });
  const printed = { all: '' };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed.all += text));
  const exited = once(child, 'exit').then(([code]) => code);
  const stop = () => (child.kill(), exited);
  onCleanup(stop);
  return { printed, exited, stop };
}
