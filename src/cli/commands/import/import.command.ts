import { Command } from 'nest-commander';
import {
  FILTER_FLAGS,
  type FilterFlags,
  filterJobs,
  PATTERN_NOTE,
} from '../../../interop/import/command-line/job-filter';
import {
  addressOf,
  CA_FILE_FLAG,
  isUrl,
  type JobSource,
  type SourceFlags,
  TIME_ZONE_FLAG,
} from '../../../interop/import/command-line/job-source';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { EXIT_PARTLY_DONE } from '../../result-codes';
import { Output } from '../../terminal/output';
import { CONFLICT_FLAGS, type ConflictFlags, onConflictOf } from './import-flags';
import { importText } from './import-text';

type Given = SourceFlags & FilterFlags & ConflictFlags & { dryRun?: boolean };

async function openSource(flags: SourceFlags): Promise<JobSource> {
  const address = addressOf(flags);
  if (isUrl(address))
    return (await import('../../../interop/import/command-line/live-jenkins-source.js')).LiveJenkinsSource.open(flags);
  return new (await import('../../../interop/import/command-line/home-folder-source.js')).HomeFolderSource(address);
}

@Command({
  name: 'import',
  arguments: '[patterns...]',
  description: 'Copy the jobs of a Jenkins in, and say what needs attention; nothing changes there',
})
export class ImportCommand extends SingleCommand<Given> {
  protected readonly usage = {
    flags: {
      '--from <url|folder>': 'the Jenkins, or a copy of its home folder (default: JENKINS_URL)',
      ...CA_FILE_FLAG,
      ...TIME_ZONE_FLAG,
      ...FILTER_FLAGS,
      ...CONFLICT_FLAGS,
      '--dry-run': 'give the report, and import nothing',
    },
    notes: `${PATTERN_NOTE}
A live Jenkins is read as JENKINS_USER, with JENKINS_TOKEN.
Imported jobs have their triggers off and are never rerun. It exits with ${EXIT_PARTLY_DONE} if a job was refused.`,
    examples: [
      'import --from https://jenkins.example.com --dry-run',
      'import payments --exclude "*-old"',
      'import --from /backup/jenkins-home --json > report.json',
    ],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run(patterns: string[]): Promise<void> {
    const { flags } = this;
    const options = { dryRun: flags.dryRun === true, onConflict: onConflictOf(flags) };
    const { importJobs } = await import('../../../interop/import/command-line/import-jobs.js');
    const { sourceTimeZone: zoneOf } = await import('../../../interop/import/command-line/source-time-zone.js');
    const source = await openSource(flags);
    try {
      const all = (await source.items()).filter(({ isFolder }) => !isFolder);
      const jobs = filterJobs(all, patterns, flags, `at ${source.address}`);
      const items = await importJobs(this.api, source, jobs, { ...options, timeZone: await zoneOf(source, flags) });
      this.output.result(
        { source: source.address, dryRun: options.dryRun, items },
        ...importText(items, options.dryRun),
      );
      if (items.some(({ verdict }) => verdict === 'refused')) process.exitCode = EXIT_PARTLY_DONE;
    } finally {
      source.close();
    }
  }
}
