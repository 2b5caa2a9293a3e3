import { type ApiClient, route } from '../../../cli/client/api-client';
import { ApiError } from '../../../cli/client/api-error';
import { withProgress } from '../../../cli/commands/import/progress-bar';
import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import { parseXml } from '../../../jenkins/job-xml/dom/xml';
import { folderSettings } from '../../../jenkins/job-xml/portable-job';
import { parentFolderOf } from '../../../jenkins/syntax/job-name';
import { EXIT } from '../../../platform/commands/failure';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { groupBy } from '../../../platform/util/group-by';
import type { ImportBody, ImportDto } from '../import.dto';
import { normalizedNameKey } from './job-filter';
import { type JobSource, type SourceItem, UnreadableJob } from './job-source';

export interface NotImported {
  name: string;
  /** `skipped`: it is a scheduler's copy, and nobody's original. */
  verdict: 'refused' | 'skipped';
  reason: string;
}
export type ImportOutcome = ImportDto | NotImported;

export interface ImportOptions {
  dryRun: boolean;
  onConflict: ImportBody['onConflict'];
  /** The source's, if it is known. */
  timeZone: string | undefined;
}

const MAX_XML_BYTES = 1024 * 1024;
const SUBJECTS: Record<string, string> = {
  configXml: 'It',
  name: 'Its name',
  nextBuildNumber: 'Its next build number',
};

function reasonOf({ errors, message }: ApiError): string {
  const sentences = errors.map((error) => `${SUBJECTS[error.field] ?? error.field} ${error.message}.`);
  return (
    sentences.join(' ') || message.replace(/Say whether to keep.*/, 'Add --keep for the one here, or --overwrite.')
  );
}

/** Reads each folder once, for the settings that it and those above it hand down. */
function inheritance(source: JobSource): (name: string) => Promise<ImportBody['inherits']> {
  const known = new Map<string, Promise<ImportBody['inherits']>>();
  const read = async (folder: string) => {
    const own = await source
      .config(folder)
      .then((xml) => folderSettings(parseXml(xml)))
      .catch((error: unknown) => {
        if (error instanceof UnreadableJob || error instanceof InvalidInput)
          return ['whatever is in the unreadable config'];
        throw error;
      });
    return [...(await above(folder)), ...own.map((setting) => ({ folder, setting }))];
  };
  function above(name: string): Promise<ImportBody['inherits']> {
    const folder = parentFolderOf(name);
    const settings = known.get(folder) ?? (folder ? read(folder) : Promise.resolve([]));
    known.set(folder, settings);
    return settings;
  }
  return above;
}

/** One odd job never stops the rest. Only an outage or a wrong token does, and then it can be run again. */
export function importJobs(
  api: ApiClient,
  source: JobSource,
  jobs: SourceItem[],
  { dryRun, onConflict, timeZone }: ImportOptions,
): Promise<ImportOutcome[]> {
  const inheritedBy = inheritance(source);
  const alike = groupBy(jobs, ({ name }) => normalizedNameKey(name));
  return withProgress(dryRun ? 'Checking' : 'Importing', jobs, async (job): Promise<ImportOutcome> => {
    const { name, nextBuildNumber, problem } = job;
    const refused = (reason: string) => ({ name, verdict: 'refused' as const, reason });
    if (readStamp(job.description, name)) return { name, verdict: 'skipped', reason: "It is a scheduler's copy." };
    if (problem || !name.trim()) return refused(problem ?? 'Its name is blank.');
    // Jenkins tells these apart within a folder.
    const twin = alike.get(normalizedNameKey(name))?.find((other) => other !== job);
    if (twin)
      return refused(`Here it would be one job with "${twin.name}", as names ignore letter case. Rename one of them.`);
    try {
      const configXml = await source.config(name);
      if (Buffer.byteLength(configXml) > MAX_XML_BYTES) return refused('It is over the limit of 1 MB.');
      const body = {
        configXml,
        source: source.address,
        nextBuildNumber,
        timeZone,
        inherits: await inheritedBy(name),
        onConflict,
      };
      const path = route`/imports/${name}`;
      return {
        ...(await (dryRun ? api.post<ImportDto>(`${path}/plan`, { body }) : api.put<ImportDto>(path, { body }))),
        name,
      };
    } catch (error) {
      if (error instanceof UnreadableJob) return refused(error.message);
      const aboutIt: number[] = [EXIT.invalid, EXIT.conflict, EXIT.fault];
      if (error instanceof ApiError && aboutIt.includes(error.exitCode)) return refused(reasonOf(error));
      throw error;
    }
  });
}
