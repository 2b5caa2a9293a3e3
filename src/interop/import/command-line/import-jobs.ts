import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import { parseXml } from '../../../jenkins/job-xml/dom/xml';
import { folderSettings } from '../../../jenkins/job-xml/portable-job';
import { parentFolderOf } from '../../../jenkins/syntax/job-name';
import { EXIT } from '../../../platform/commands/failure';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { groupBy } from '../../../platform/util/group-by';
import { CONFLICT_ADVICE } from '../conflict-advice';
import type { ImportBody } from '../import.dto';
import type { ImportOutcome } from './import-outcome';
import { normalizedNameKey } from './job-filter';
import { type JobSource, type SourceItem, UnreadableJob } from './job-source';
import type { MapWithProgress } from './map-concurrently';
import type { SchedulerClient, SchedulerRefusal } from './scheduler-client';

export interface ImportOptions {
  dryRun: boolean;
  onConflict: ImportBody['onConflict'];
  /** The source's time zone, if it is known. */
  timeZone: string | undefined;
}

const MAX_XML_BYTES = 1024 * 1024;
const FIELD_WORDS: Record<string, string> = {
  configXml: 'It',
  name: 'Its name',
  nextBuildNumber: 'Its next build number',
};

function reasonOf({ errors, message }: SchedulerRefusal): string {
  const sentences = errors.map((error) => `${FIELD_WORDS[error.field] ?? error.field} ${error.message}.`);
  return sentences.join(' ') || message.replace(CONFLICT_ADVICE, 'Add --keep for the one here, or --overwrite.');
}

/** Returns a function that gives the settings that a job inherits from its folders. Each folder is read once. */
function inheritedSettingsReader(source: JobSource): (name: string) => Promise<ImportBody['inherits']> {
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
    return [...(await inheritedBy(folder)), ...own.map((setting) => ({ folder, setting }))];
  };
  function inheritedBy(name: string): Promise<ImportBody['inherits']> {
    const folder = parentFolderOf(name);
    const settings = known.get(folder) ?? (folder ? read(folder) : Promise.resolve([]));
    known.set(folder, settings);
    return settings;
  }
  return inheritedBy;
}

/**
 * Imports the jobs. A job that is refused never stops the rest; only an outage or a wrong token does, and then the
 * import can be run again.
 */
export function importJobs(
  scheduler: SchedulerClient,
  withProgress: MapWithProgress,
  source: JobSource,
  jobs: SourceItem[],
  { dryRun, onConflict, timeZone }: ImportOptions,
): Promise<ImportOutcome[]> {
  const inheritedBy = inheritedSettingsReader(source);
  const byNameKey = groupBy(jobs, ({ name }) => normalizedNameKey(name));
  return withProgress(dryRun ? 'Checking' : 'Importing', jobs, async (job): Promise<ImportOutcome> => {
    const { name, nextBuildNumber, problem } = job;
    const refused = (reason: string) => ({ name, verdict: 'refused' as const, reason });
    if (readStamp(job.description, name)) return { name, verdict: 'skipped', reason: "It is a scheduler's copy." };
    if (problem || !name.trim()) return refused(problem ?? 'Its name is blank.');
    // Names that differ only in letter case can be two jobs at the source.
    const sameName = byNameKey.get(normalizedNameKey(name))?.find((other) => other !== job);
    if (sameName)
      return refused(
        `Here it would be one job with "${sameName.name}", as names ignore letter case. Rename one of them.`,
      );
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
      return { ...(await (dryRun ? scheduler.planImport(name, body) : scheduler.saveImport(name, body))), name };
    } catch (error) {
      if (error instanceof UnreadableJob) return refused(error.message);
      const aboutThisJob: number[] = [EXIT.invalid, EXIT.conflict, EXIT.fault];
      if (scheduler.isRefusal(error) && aboutThisJob.includes(error.exitCode)) return refused(reasonOf(error));
      throw error;
    }
  });
}
