import { Command } from 'nest-commander';
import { SingleCommand } from '../base-commands';
import { ApiClient } from '../client/api-client';
import { repeated } from '../flags/flags';
import { Output } from '../terminal/output';

const NOTES = `A file lists any of tenants, controllers, pools, resources, throttles, jobs and webhooks, and may hold the settings of scheduling and of the fleet:

  scheduling: { warmUp: 2, longAfter: 20m }
  fleet: { requireApproval: true, cleanBelow: 15% }
  controllers:
    - name: linux-1
      url: https://ci-1.example.com
      username: scheduler
      apiToken: \${CI_1_TOKEN}
      capabilities: { labels: [docker], tools: { go: 1.20 } }
  jobs:
    - name: team/app
      configFile: app/config.xml
      requires: { labels: docker }

Everything is checked before anything is changed. What the files leave out is never deleted.`;

@Command({
  name: 'apply',
  description: 'Save the tenants, controllers, pools, resources, throttles, jobs, webhooks and settings of YAML files',
})
export class ApplyCommand extends SingleCommand<{ file: string[]; dryRun?: boolean }> {
  protected readonly usage = {
    flags: {
      '-f, --file <path>': {
        about: 'a file, a folder of .yaml and .yml files, or - for stdin; repeat it for more',
        parse: repeated,
        required: true,
      },
      '--dry-run': 'show what would change, and change nothing',
    },
    notes: NOTES,
    examples: ['apply -f fleet/ --dry-run', 'apply -f controllers.yaml -f jobs.yaml'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run(): Promise<void> {
    const { apply } = await import('./apply.js');
    await apply(this.api, this.output, this.flags.file, this.flags.dryRun ?? false);
  }
}
