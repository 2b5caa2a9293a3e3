import { Command } from 'nest-commander';
import type { ImportFlags } from '../../../interop/import/command-line/import-from-source';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { EXIT_PARTLY_DONE } from '../../result-codes';
import { Output } from '../../terminal/output';
import { ImportApiClient } from './import-api-client';
import { CA_FILE_FLAG, CONFLICT_FLAGS, FILTER_FLAGS, PATTERN_NOTE, TIME_ZONE_FLAG } from './import-flags';
import { importText, resourcesText } from './import-text';

@Command({
  name: 'import',
  arguments: '[patterns...]',
  description: 'Copy the jobs of a Jenkins in, and say what needs attention; nothing changes there',
})
export class ImportCommand extends SingleCommand<ImportFlags> {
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
Imported jobs have their triggers off and are never rerun. It exits with ${EXIT_PARTLY_DONE} if a job or a lockable resource was refused.`,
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
    const { importFromSource } = await import('../../../interop/import/command-line/import-from-source.js');
    const { withProgress } = await import('./progress-bar.js');
    const report = await importFromSource(new ImportApiClient(this.api), withProgress, patterns, this.flags);
    this.output.result(report, resourcesText(report.resources), ...importText(report.items, report.dryRun));
    const isRefused = report.items.some(({ verdict }) => verdict === 'refused');
    if (isRefused || report.resources.items.some(({ reason }) => reason)) process.exitCode = EXIT_PARTLY_DONE;
  }
}
