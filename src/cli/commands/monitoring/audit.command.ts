import { Command } from 'nest-commander';
import type { AuditPage } from '../../../gateway/audit/audit.api';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { limitOf, PAGING_FLAGS, type PagingOptions, pastInstant } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { localTime } from '../../terminal/text';

@Command({ name: 'audit', description: 'Show who changed what, newest first' })
export class AuditCommand extends SingleCommand<PagingOptions> {
  protected readonly usage = {
    flags: {
      '--action <action>': 'only this, as job.save',
      '--target <name>': 'only what was done to this',
      '--actor <name>': 'only what this token did, as payments/release-system',
      '--since <time>': { about: 'as 2h, 7d or 2030-01-31T09:00', parse: pastInstant },
      ...PAGING_FLAGS,
    },
    examples: ['audit --since 24h', 'audit --action job.save --target team/app --json'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run(): Promise<void> {
    const { limit, all, ...filters } = this.flags;
    this.output.list(await this.api.list<AuditPage>('/audit', filters, limitOf({ limit, all })), 'audit entries', {
      TIME: ({ at }) => localTime(at),
      ACTOR: ({ actor }) => actor,
      FROM: ({ address }) => address,
      ACTION: ({ action }) => action,
      TARGET: ({ target }) => target,
    });
  }
}
