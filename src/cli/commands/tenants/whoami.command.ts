import { Command } from 'nest-commander';
import type { CallerDto } from '../../../gateway/tenants/tenants.dto';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { Output } from '../../terminal/output';

@Command({ name: 'whoami', description: 'Show whose token JSCHED_TOKEN is' })
export class WhoamiCommand extends SingleCommand<object> {
  protected readonly usage = { examples: ['whoami'] };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run(): Promise<void> {
    const caller = await this.api.get<CallerDto>('/me');
    const { name, tenant, role, groups, operator } = caller;
    this.output.record(caller, { Token: name, Tenant: tenant, Role: role, Groups: groups, Operator: operator });
  }
}
