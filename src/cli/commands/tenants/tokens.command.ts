import { Command } from 'nest-commander';
import type { NewTokenDto, TokenDto, TokenPage } from '../../../gateway/tenants/tenants.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { type Flags, instant, lowerCase, wholeNumber, words } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { counted, localTime } from '../../terminal/text';

interface ExpiryOptions {
  expiresIn?: string;
  expiresAt?: string;
}
const EXPIRY_FLAGS: Flags = {
  '--expires-in <duration>': 'from now, as 1h or 90d',
  '--expires-at <time>': { about: 'as 2030-01-31 or 2030-01-31T09:00', parse: instant },
};

interface CreateOptions extends ExpiryOptions {
  role: string;
  group?: string[];
  controllers?: number;
}

const admissionsOf = ({ controllers, admitted }: TokenDto) =>
  controllers === null ? null : `${admitted} of ${controllers}`;
const titleOf = ({ id, tenant, name }: TokenDto) => `Token ${id} (${tenant}/${name})`;

@Command({ name: 'tokens', description: "Make, expire and revoke a tenant's tokens" })
export class TokensCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('list', "List the tenant's tokens", { examples: ['tokens list --tenant payments'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<TokenPage>('/tokens'), 'tokens', {
      ID: ({ id }) => id,
      NAME: ({ name }) => name,
      ROLE: ({ role }) => role,
      STATE: ({ state }) => state,
      GROUPS: ({ groups }) => groups,
      ADMITTED: admissionsOf,
      CREATED: ({ createdAt }) => localTime(createdAt),
      EXPIRES: ({ expiresAt }) => localTime(expiresAt),
    });
  }

  @Verb('create <name>', 'Make a token, and print it this once', {
    flags: {
      '--role <role>': { about: 'admin, submitter, viewer or enrolment', parse: lowerCase, required: true },
      '--group <names>': { about: 'its groups, for input steps that name a submitter, as qa,release', parse: words },
      '--controllers <count>': {
        about: 'how many controllers an enrolment token admits without approval (default: 1)',
        parse: wholeNumber,
      },
      ...EXPIRY_FLAGS,
    },
    notes: 'The token alone goes to stdout, so that a script can capture it.',
    examples: [
      'tokens create release-system --role submitter --tenant payments --expires-in 90d',
      'tokens create alice --role submitter --group release-managers',
      'tokens create rack-4 --role enrolment --controllers 12',
    ],
  })
  async create(name: string, { group: groups, ...flags }: CreateOptions): Promise<void> {
    const token = await this.api.post<NewTokenDto>('/tokens', { body: { name, groups, ...flags } });
    const admits = token.controllers === null ? '' : `, and admits ${counted(token.controllers, 'controller')}`;
    this.output.note(`${titleOf(token)} has the role ${token.role}${admits}. It is shown only this once.`);
    this.output.done(token, token.token);
  }

  @Verb('expire <id>', 'Set when a token expires; by default, now', {
    flags: EXPIRY_FLAGS,
    examples: ['tokens expire 7 --expires-in 1h'],
  })
  async expire(id: string, body: ExpiryOptions): Promise<void> {
    const token = await this.api.post<TokenDto>(route`/tokens/${id}/expire`, { body });
    const state = token.state === 'active' ? `expires at ${localTime(token.expiresAt)}` : `is ${token.state}`;
    this.output.done(token, `${titleOf(token)} ${state}.`);
  }

  @Verb('revoke <id>', 'Revoke a token for good', { examples: ['tokens revoke 7'] })
  async revoke(id: string): Promise<void> {
    const token = await this.api.delete<TokenDto>(route`/tokens/${id}`);
    this.output.done(token, `${titleOf(token)} is revoked.`);
  }
}
