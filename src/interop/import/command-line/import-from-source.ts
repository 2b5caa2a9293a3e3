import { type ConflictFlags, onConflictOf } from './conflict-flags';
import { HomeFolderSource } from './home-folder-source';
import { importJobs } from './import-jobs';
import type { ImportOutcome } from './import-outcome';
import { importResources, type ResourceImport } from './import-resources';
import { type FilterFlags, filterJobs } from './job-filter';
import { addressOf, isUrl, type SourceFlags } from './job-source';
import { LiveJenkinsSource } from './live-jenkins-source';
import type { MapWithProgress } from './map-concurrently';
import type { SchedulerClient } from './scheduler-client';
import { sourceTimeZone } from './source-time-zone';

export interface ImportFlags extends SourceFlags, FilterFlags, ConflictFlags {
  dryRun?: boolean;
}

export interface ImportReport {
  source: string;
  dryRun: boolean;
  items: ImportOutcome[];
  resources: ResourceImport;
}

/** Does the work of `jsched import`: opens the Jenkins or the home folder, and imports the jobs that match. */
export async function importFromSource(
  scheduler: SchedulerClient,
  withProgress: MapWithProgress,
  patterns: string[],
  flags: ImportFlags,
): Promise<ImportReport> {
  const [dryRun, onConflict] = [flags.dryRun === true, onConflictOf(flags)];
  const address = addressOf(flags);
  const source = isUrl(address) ? await LiveJenkinsSource.open(flags) : new HomeFolderSource(address);
  try {
    const all = (await source.items()).filter(({ isFolder }) => !isFolder);
    const jobs = filterJobs(all, patterns, flags, `at ${source.address}`);
    const options = { dryRun, onConflict, timeZone: await sourceTimeZone(source, flags) };
    const resources = await importResources(scheduler, source, options);
    const items = await importJobs(scheduler, withProgress, source, jobs, options);
    return { source: source.address, dryRun, items, resources };
  } finally {
    source.close();
  }
}
