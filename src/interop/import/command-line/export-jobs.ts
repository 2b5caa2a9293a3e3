import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FOLDER_XML } from '../../../jenkins/client/job-calls';
import { parseXml } from '../../../jenkins/job-xml/dom/xml-reader';
import { isDisabled } from '../../../jenkins/job-xml/facts/job-facts';
import { plainJob } from '../../../jenkins/job-xml/portable-job';
import { EXIT, Failure } from '../../../platform/commands/failure';
import type { ExportDto } from '../import.dto';
import { itemFolderIn } from './home-folder-source';
import { type FilterFlags, filterJobs, normalizedNameKey } from './job-filter';
import type { MapWithProgress } from './map-concurrently';
import type { SchedulerClient } from './scheduler-client';

export interface ExportFlags extends FilterFlags {
  enable?: boolean;
}

export interface ExportReport {
  items: (Omit<ExportDto, 'configXml'> & { disabled: boolean; path: string })[];
  /** The jobs that were written disabled, because their triggers go on firing here or at their source. */
  stillFiring: string[];
  /** The jobs that were written enabled, and whose triggers were switched off here. */
  handedOver: string[];
}

/** Jenkins takes `Team` and `team` as one folder, so each is written by its first spelling. */
function respeller(): { respell: (name: string) => string; folders: Map<string, string> } {
  const folders = new Map<string, string>();
  const respell = (name: string): string => {
    const [, folder, leaf] = /^(.*)\/([^/]+)$/s.exec(name) ?? [];
    if (!folder) return name;
    if (!folders.has(normalizedNameKey(folder))) folders.set(normalizedNameKey(folder), respell(folder));
    return `${folders.get(normalizedNameKey(folder))}/${leaf}`;
  };
  return { respell, folders };
}

/** Does the work of `jsched export`: writes the jobs that match into `home`, laid out as a Jenkins' home folder. */
export async function exportJobs(
  scheduler: SchedulerClient,
  withProgress: MapWithProgress,
  home: string,
  patterns: string[],
  flags: ExportFlags,
): Promise<ExportReport> {
  const unwritable = ({ message }: Error) => Promise.reject(new Failure(`${home} can't be written: ${message}.`));
  if (existsSync(home) && (await readdir(home).catch(unwritable)).length > 0)
    throw new Failure(`${home} is not empty. Name a new folder.`, EXIT.conflict);
  const write = async (name: string, files: Record<string, string>) => {
    await mkdir(itemFolderIn(home, name), { recursive: true, mode: 0o700 });
    for (const [file, text] of Object.entries(files))
      await writeFile(join(itemFolderIn(home, name), file), text, { mode: 0o600 });
  };

  const jobs = filterJobs(await scheduler.listJobs(), patterns, flags, 'here');
  const { respell, folders } = respeller();
  const [stillFiring, handedOver]: [string[], string[]] = [[], []];
  const items = await withProgress(
    'Exporting',
    jobs.map(({ name, disabled }) => ({ name: respell(name), disabled })),
    async ({ name, disabled }) => {
      const { configXml: saved, ...job } = await scheduler.exportJob(name);
      const fires = !disabled && job.firedBy !== null;
      const handsOver = fires && job.firedBy === 'scheduler' && flags.enable === true;
      if (fires) (handsOver ? handedOver : stillFiring).push(name);
      const off = disabled || (fires && !handsOver);
      const configXml = off === isDisabled(parseXml(saved)) ? saved : plainJob(saved, off);
      await write(name, { 'config.xml': configXml, nextBuildNumber: `${job.nextBuildNumber}\n` }).catch(unwritable);
      return { ...job, disabled: off, path: join(itemFolderIn(home, name), 'config.xml') };
    },
  );
  for (const folder of folders.values()) await write(folder, { 'config.xml': FOLDER_XML }).catch(unwritable);
  for (const name of handedOver) await scheduler.switchTriggersOff(name);
  return { items, stillFiring, handedOver };
}
