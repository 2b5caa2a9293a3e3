import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { runInWarmProcess } from '../support/warm-cli';

const MAIN = join(__dirname, '../../dist/main.js');

/** Node or the product reads these only once in a process. */
const READ_AT_START = /^(PATH|TZ|TMPDIR|NODE_\w+)$/;

// A test starts up to a dozen processes, which takes long on a busy machine.
jest.setTimeout(120_000);

function expectFailed(result: object, code: number, words: string) {
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(words) });
}

/** The built `jsched`, run in a folder of its own with nothing but `environment`. */
export class Cli {
  constructor(
    readonly folder: string,
    private readonly environment: Record<string, string>,
  ) {}

  static async of({ url, token }: { url: string; token: string }) {
    return new Cli(await temporaryFolder(), { JSCHED_URL: url, JSCHED_TOKEN: token });
  }

  with(environment: Record<string, string>) {
    return new Cli(this.folder, { ...this.environment, ...environment });
  }

  async write(files: Record<string, string | Buffer>) {
    for (const [path, content] of Object.entries(files)) {
      await mkdir(dirname(join(this.folder, path)), { recursive: true });
      await writeFile(join(this.folder, path), content);
    }
  }

  /** Starts a new process. `line` is split at spaces; each of `more` stays one argument. */
  start(line: string, ...more: string[]) {
    const child = spawn(process.execPath, [MAIN, ...line.split(' '), ...more], {
      cwd: this.folder,
      env: this.environment,
    });
    onCleanup(() => child.kill('SIGKILL'));
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
    const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
    return { child, printed, ended };
  }

  /** Runs a command to its end, if it can in a process that has run others, as loading takes most of a command's time. */
  run = (line: string, ...more: string[]) => {
    if (Object.keys(this.environment).some((name) => READ_AT_START.test(name))) return this.start(line, ...more).ended;
    const { ended, abort } = runInWarmProcess(MAIN, [...line.split(' '), ...more], this.folder, this.environment);
    onCleanup(abort);
    return ended;
  };

  /** The stdout of a command that must succeed. */
  async text(line: string, ...more: string[]) {
    const result = await this.run(line, ...more);
    if (result.code !== 0) throw new Error(`jsched ${line} exited with ${result.code}: ${result.stderr}`);
    return result.stdout;
  }

  json = async (line: string, ...more: string[]) => JSON.parse(await this.text(line, ...more, '--json'));

  expectFailure = async (line: string, code: number, words: string) => expectFailed(await this.run(line), code, words);
}
