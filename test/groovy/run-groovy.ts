import { execFile } from 'node:child_process';
import { realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { temporaryFolder } from '../support/cleanup';

const run = promisify(execFile);

/** Debian's launcher assumes the package default-jre, which apt leaves out if any other Java is installed. */
async function javaHome() {
  const { stdout } = await run('sh', ['-c', 'command -v java']);
  return join(await realpath(stdout.trim()), '../..');
}

/** Runs a script of this folder with the `groovy` on the PATH. It gets the name of a file with `input` as JSON, and prints JSON. */
export async function runGroovy(name: string, input: unknown) {
  const file = join(await temporaryFolder(), 'input.json');
  await writeFile(file, JSON.stringify(input));
  const env = { JAVA_HOME: await javaHome(), ...process.env, JAVA_OPTS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' };
  const { stdout } = await run('groovy', [join(__dirname, `${name}.groovy`), file], { env });
  return JSON.parse(stdout);
}
