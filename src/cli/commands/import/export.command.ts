import { join } from 'node:path';
import { Command } from 'nest-commander';
import type { ExportFlags } from '../../../interop/import/command-line/export-jobs';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { Output } from '../../terminal/output';
import { counted, firstFew } from '../../terminal/text';
import { ImportApiClient } from './import-api-client';
import { FILTER_FLAGS, PATTERN_NOTE } from './import-flags';

@Command({
  name: 'export',
  arguments: '<folder> [patterns...]',
  description: "Write each job's config.xml as it was saved, laid out as a Jenkins' home",
})
export class ExportCommand extends SingleCommand<ExportFlags> {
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
    const { exportJobs } = await import('../../../interop/import/command-line/export-jobs.js');
    const { withProgress } = await import('./progress-bar.js');
    const scheduler = new ImportApiClient(this.api);
    const { items, stillFiring, handedOver } = await exportJobs(scheduler, withProgress, home, patterns, this.flags);

    const emptied = items.filter(({ passwordsLeftOut }) => passwordsLeftOut).map(({ name }) => name);
    if (emptied.length > 0)
      this.output.note(`Password parameters have lost their default in ${firstFew(emptied, 20)}.`);
    if (stillFiring.length > 0)
      this.output.note(
        `Written disabled, as their triggers fire here or at their source: ${firstFew(stillFiring.sort(), 20)}. --enable hands over those that fire here.`,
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
