import { Command } from 'nest-commander';
import type { ResourceDto, ResourcePage } from '../../../intake/locks/locks.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import { type Pairs, pairs, words } from '../../flags/flags';
import { Output } from '../../terminal/output';

interface ResourceOptions extends SaveOptions {
  label?: string[];
  property?: Pairs;
  description?: string;
  reservedBy?: string;
}

const propertiesOf = ({ properties }: ResourceDto) => Object.entries(properties).map((pair) => pair.join('='));

@Command({ name: 'resources', description: 'Define the lockable resources that builds choose by label' })
export class ResourcesCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('list', "List the tenant's resources", { examples: ['resources list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<ResourcePage>('/resources'), 'resources', {
      NAME: ({ name }) => name,
      LABELS: ({ labels }) => labels,
      RESERVED: ({ reservedBy }) => reservedBy,
      DESCRIPTION: ({ description }) => description || null,
    });
  }

  @Verb('get <name>', 'Show a resource', { examples: ['resources get pixel-1'] })
  async get(name: string): Promise<void> {
    const resource = await this.api.get<ResourceDto>(route`/resources/${name}`);
    this.output.record(resource, {
      Resource: resource.name,
      Description: resource.description || null,
      Labels: resource.labels,
      Properties: propertiesOf(resource),
      'Reserved by': resource.reservedBy,
    });
  }

  @Verb('save <name>', 'Define a resource, or change it', {
    flags: {
      '--label <labels>': { about: 'all its labels, as android,arm; "" for none', parse: words },
      '--property <name=value>': { about: 'a property, beside those that it has; repeat it for more', parse: pairs },
      '--description <text>': 'what it is',
      '--reserved-by <who>': 'give it to no further build; "" ends that',
      ...SAVE_FLAGS,
    },
    examples: [
      'resources save pixel-1 --label android --property SERIAL=R58M12ABCDE',
      'resources save pixel-1 --reserved-by "Ana, for repair"',
    ],
  })
  async save(name: string, flags: ResourceOptions): Promise<void> {
    const { label: labels, property: properties, description, reservedBy } = flags;
    const given = { labels, properties, description, reservedBy };
    const resource = await this.settingsSaver.save<ResourceDto>('resource', name, given, flags);
    if (resource) this.output.done(resource, `${resource.name} is saved.`);
  }

  @Verb('delete <name>', 'Delete a resource; a build that holds it keeps the lock', {
    examples: ['resources delete pixel-1'],
  })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/resources/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted.`);
  }
}
