import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { request } from 'undici';
import { artifactDirOf } from '../../../platform/config/artifact-settings';
import { SECRET_FILES } from '../../../platform/embedded/data-folder';
import { ProgramsMissing } from '../../../platform/embedded/programs';
import { serverPrograms } from '../../../platform/embedded/servers';
import { messageOf } from '../../../platform/logging/log';
import { hostInUrl } from '../../../platform/network/hosts';
import type { CheckReport, DoctorCheck } from '../check';
import type { DoctorContext } from '../doctor-context';

/** Whether this user can write in the folder, or make it. */
async function isUsable(folder: string): Promise<boolean> {
  if (!existsSync(folder)) return isUsable(dirname(folder));
  const allowed = await access(folder, constants.W_OK | constants.X_OK).then(
    () => true,
    () => false,
  );
  return allowed && (await stat(folder)).isDirectory();
}

async function checkPrivate(path: string, report: CheckReport): Promise<void> {
  const mode = (await stat(path).catch(() => undefined))?.mode ?? 0;
  if (mode & 0o004)
    report.warning('readable', `Every user can read ${path}, which holds secrets.`, `chmod o= "${path}"`);
}

async function checkFiles({ dataFolder, environment }: DoctorContext, report: CheckReport): Promise<void> {
  const folders = { JSCHED_DATA_DIR: dataFolder?.path, JSCHED_ARTIFACT_DIR: artifactDirOf(environment) };
  for (const [name, folder] of Object.entries(folders)) {
    if (!folder || (await isUsable(resolve(folder)))) continue;
    const cure = 'Name a folder that the user of "jsched serve" owns, and run this as that user.';
    report.problem('bad_folder', `${name} is ${folder}, where this user can't write files.`, cure);
  }
  await checkPrivate(resolve('.env'), report);
  if (!dataFolder) return;
  if (!dataFolder.hasDatabase) {
    const cure = 'Start it with "jsched serve", or run this where that runs and with its settings.';
    report.warning('no_installation', `DATABASE_URL is not set, and ${dataFolder.path} holds no database.`, cure);
  } else {
    await checkPrivate(dataFolder.path, report);
    if (!environment['JSCHED_SECRET_KEY']) {
      const message = `${join(dataFolder.path, SECRET_FILES.key)} is missing, and a new key would not open the database's secrets.`;
      report.problem('key_lost', message, 'Put it back from a backup, or set JSCHED_SECRET_KEY.');
    }
  }
  try {
    serverPrograms();
  } catch (error) {
    if (!(error instanceof ProgramsMissing)) throw error;
    report.problem('not_installed', error.finding, error.cure.replace(/\s+/g, ' '));
  }
}

async function isOurs(host: string, port: number, timeoutMs: number): Promise<boolean> {
  const url = `http://${hostInUrl(host)}:${port}/health/live`;
  const answer = await request(url, { reset: true, signal: AbortSignal.timeout(timeoutMs) });
  return (await answer.body.text()) === '{"status":"ok"}';
}

/** The files, the programs and the port that a start needs. */
export const machine: DoctorCheck = {
  name: 'machine',
  async run(context, report) {
    await checkFiles(context, report);
    const [host, port] = [context.setting('HOST'), context.setting('PORT')];
    if (host === undefined || port === undefined) return 'Its folders can be used.';
    const server = createServer().listen(port, host).unref();
    try {
      await once(server, 'listening');
      return `Nothing listens on ${host}:${port} yet, and an instance can.`;
    } catch (error) {
      const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
      if (!taken || !(await isOurs(host, port, context.serverTimeoutMs).catch(() => false))) {
        const cure = taken ? 'Stop the program that has it, or choose another PORT.' : 'Choose another HOST or PORT.';
        report.problem('cannot_listen', `HOST and PORT can't be used: ${messageOf(error)}.`, cure);
      }
      return `An instance listens on ${host}:${port}.`;
    } finally {
      server.close();
    }
  },
};
