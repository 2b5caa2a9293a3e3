import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from 'nest-commander';
import {
  FILTER_FLAGS,
  type FilterFlags,
  filterJobs,
  normalizedNameKey,
  PATTERN_NOTE,
} from '../../../interop/import/command-line/job-filter';
import type { ExportDto } from '../../../interop/import/import.dto';
import type { JobPage } from '../../../jobs/jobs.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { SingleCommand } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { Output } from '../../terminal/output';
import { counted, firstFew } from '../../terminal/text';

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

@Command({
  name: 'export',
  arguments: '<folder> [patterns...]',
  description: "Write each job's config.xml as it was saved, laid out as a Jenkins' home",
})
export class ExportCommand extends SingleCommand<FilterFlags & { enable?: boolean }> {
  protected readonly usage = {
    flags: { ...FILTER_FLAGS, '--enable': 'switch the triggers off here, and write their jobs enabled' },
    notes: `${PATTERN_NOTE}
The folder must be new or empty. The files hold the jobs' secrets, but for the defaults of password parameters.
A job that is disabled here, or whose triggers fire here or at its source, is written disabled.`,
    examples: ['export ./jenkins-home', 'export ./payments payments'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run([home = '', ...patterns]: string[]): Promise<void> {
    const [
      { itemFolderIn: placeIn },
      { withProgress },
      { FOLDER_XML: FOLDER },
      { isDisabled },
      { parseXml },
      { plainJob },
    ] = await Promise.all([
      import('../../../interop/import/command-line/home-folder-source.js'),
      import('./progress-bar.js'),
      import('../../../jenkins/client/job-calls.js'),
      import('../../../jenkins/job-xml/facts/job-facts.js'),
      import('../../../jenkins/job-xml/dom/xml.js'),
      import('../../../jenkins/job-xml/portable-job.js'),
    ]);
    const unwritable = ({ message }: Error) => Promise.reject(new Failure(`${home} can't be written: ${message}.`));
    if (existsSync(home) && (await readdir(home).catch(unwritable)).length > 0)
      throw new Failure(`${home} is not empty. Name a new folder.`, EXIT.conflict);
    const write = async (name: string, files: Record<string, string>) => {
      await mkdir(placeIn(home, name), { recursive: true, mode: 0o700 });
      for (const [file, text] of Object.entries(files))
        await writeFile(join(placeIn(home, name), file), text, { mode: 0o600 });
    };

    const jobs = filterJobs((await this.api.list<JobPage>('/jobs')).items, patterns, this.flags, 'here');
    const { respell, folders } = respeller();
    const [firing, handedOver]: [string[], string[]] = [[], []];
    const items = await withProgress(
      'Exporting',
      jobs.map(({ name, disabled }) => ({ name: respell(name), disabled })),
      async ({ name, disabled }) => {
        const { configXml: saved, ...job } = await this.api.post<ExportDto>(route`/jobs/${name}/export`);
        const fires = !disabled && job.firedBy !== null;
        const handsOver = fires && job.firedBy === 'scheduler' && this.flags.enable === true;
        if (fires) (handsOver ? handedOver : firing).push(name);
        const off = disabled || (fires && !handsOver);
        const configXml = off === isDisabled(parseXml(saved)) ? saved : plainJob(saved, off);
        await write(name, { 'config.xml': configXml, nextBuildNumber: `${job.nextBuildNumber}\n` }).catch(unwritable);
        return { ...job, disabled: off, path: join(placeIn(home, name), 'config.xml') };
      },
    );
    for (const folder of folders.values()) await write(folder, { 'config.xml': FOLDER }).catch(unwritable);
    for (const name of handedOver) await this.api.put(route`/jobs/${name}/triggers`, { body: { on: false } });

    const emptied = items.filter(({ passwordsLeftOut }) => passwordsLeftOut).map(({ name }) => name);
    if (emptied.length > 0)
      this.output.note(`Password parameters have lost their default in ${firstFew(emptied, 20)}.`);
    if (firing.length > 0)
      this.output.note(
        `Written disabled, as their triggers fire here or at their source: ${firstFew(firing.sort(), 20)}. --enable hands over those that fire here.`,
      );
    if (handedOver.length > 0)
      this.output.note(`Triggers are switched off here for ${firstFew(handedOver.sort(), 20)}.`);
    const zones = [...new Set(items.flatMap(({ timeZone }) => timeZone ?? []))].sort();
    if (zones.length > 0)
      this.output.note(
        `Timers go by ${firstFew(zones)} here. A Jenkins reads them in its own zone, which -Duser.timezone sets.`,
      );
    this.output.done({ items }, `${counted(items.length, 'job')} written to ${join(home, 'jobs')}.`);
  }
}
