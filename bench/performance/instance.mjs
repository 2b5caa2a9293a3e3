import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { until } from '../../chaos/wait.mjs';
import { MAIN, TOKEN } from '../scheduler.mjs';

/** One `jsched serve`, which logs to a file as it would under a service manager. */
export class Instance {
  static async start(logFile, settings) {
    const output = openSync(logFile, 'w');
    const profile = process.env.PROFILE_DIR ? ['--cpu-prof', `--cpu-prof-dir=${process.env.PROFILE_DIR}`] : [];
    const env = { PORT: '0', JSCHED_ADMIN_TOKEN: TOKEN, JSCHED_SECRET_KEY: 'k'.repeat(32), ...settings };
    const child = spawn(process.execPath, [...profile, MAIN, 'serve'], { env, stdio: ['ignore', output, 'inherit'] });
    closeSync(output);
    const instance = Object.assign(new Instance(), { child, pid: child.pid, exited: once(child, 'exit'), logFile });
    instance.url = await until('jsched to listen', async () => (await instance.logged('"msg":"listening"'))[0].url);
    return instance;
  }

  /** The lines of its log that hold the text. */
  async logged(text) {
    const log = await readFile(this.logFile);
    const lines = [];
    for (let at = log.indexOf(text); at >= 0; at = log.indexOf(text, at + 1))
      lines.push(JSON.parse(log.subarray(log.lastIndexOf('\n', at) + 1, log.indexOf('\n', at))));
    return lines;
  }

  /** The sum of a metric's series. */
  async metrics(...names) {
    const answer = await fetch(`${this.url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
    const text = await answer.text();
    const valuesOf = (name) => [...text.matchAll(new RegExp(`^jsched_${name}(?:{.*})? (\\S+)$`, 'gm'))];
    return names.map((name) => valuesOf(name).reduce((total, [, value]) => total + Number(value), 0));
  }

  async stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    await this.exited;
  }
}
