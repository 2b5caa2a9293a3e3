import type { ChainableCommander } from 'ioredis';
import { fitsRanges, labelsOf, type Need, versionsOf } from '../../fleet/capabilities/needs';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { foldLabels, parseLabelExpression } from '../../jenkins/syntax/label-expression';
import type { RedisConnection } from '../../platform/redis/redis-connection';
import type { RedisGeneration } from '../../platform/redis/redis-generation';
import { wellFormed } from '../../platform/text/well-formed';
import { groupBy } from '../../platform/util/group-by';

const MOST_SPARE = 1000;

/** The groups that a controller belongs to. */
function groupsOf({ state, capabilities }: Controller): string[][] {
  return [
    ...(state === 'up' ? [['alive']] : []),
    ...labelsOf(capabilities).map((label) => ['label', label]),
    ...capabilities.languages.map((language) => ['language', language]),
    ...Object.entries(capabilities.tools).flatMap(([tool, versions]) =>
      versions.map((version) => ['tool', tool, version]),
    ),
  ];
}

async function repliesOf(commands: ChainableCommander): Promise<unknown[]> {
  return ((await commands.exec()) ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply;
  });
}

/** One Redis set of controllers for each label, language and tool version, and one for those that are up. */
export class CapabilityGroups {
  private controllers: Controller[] = [];
  private members = new Map<string, string>();
  /** By kind. Equal lists are one object, which `lists` has by its text. */
  private readonly answers = new Map<string, number[]>();
  private readonly lists = new Map<string, number[]>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly redisGeneration: RedisGeneration,
  ) {}

  /** Writes the sets that differ from what was last written. */
  async sync(controllers: Controller[]): Promise<void> {
    if (
      controllers.length === this.controllers.length &&
      controllers.every((it, index) => it === this.controllers[index])
    )
      return;
    const entries = controllers.flatMap((it) => groupsOf(it).map((group) => ({ key: this.key(...group), id: it.id })));
    const members = new Map(
      [...groupBy(entries, ({ key }) => key)].map(([key, group]) => [key, group.map(({ id }) => id).join()]),
    );
    const changed = [...new Set([...members.keys(), ...this.members.keys()])].filter(
      (key) => members.get(key) !== this.members.get(key),
    );
    if (changed.length > 0) {
      const commands = this.redis.client.multi().del(changed);
      for (const key of changed) if (members.has(key)) commands.sadd(key, members.get(key)?.split(',') ?? []);
      await repliesOf(commands);
      this.answers.clear();
      this.lists.clear();
    }
    this.members = members;
    this.controllers = controllers;
  }

  /** What `find` has found for the kind, if the groups are as they were. */
  cached(kind: string): number[] | undefined {
    return this.answers.get(kind);
  }

  /** The controllers that are up and meet all the needs, by id. `kind` stands for the needs. */
  async find(kind: string, needs: Need[]): Promise<number[]> {
    const found = await this.intersect(needs);
    const ids = this.lists.get(found.join()) ?? found;
    this.lists.set(found.join(), ids);
    this.answers.set(kind, ids);
    return ids;
  }

  /** Once many are kept, forgets the kinds of which no build waits. */
  prune(waiting: ReadonlyMap<string, unknown>): void {
    if (this.answers.size <= waiting.size + MOST_SPARE) return;
    for (const kind of this.answers.keys()) if (!waiting.has(kind)) this.answers.delete(kind);
    this.lists.clear();
  }

  private async intersect(needs: Need[]): Promise<number[]> {
    const commands = this.redis.client.multi();
    const up = this.key('alive');
    const scratch = [this.key('none')];
    const store = (command: 'sinterstore' | 'sunionstore' | 'sdiffstore', keys: string[]) => {
      const key = this.key('scratch', String(scratch.length));
      scratch.push(key);
      commands[command](key, keys);
      return key;
    };
    const sets = needs.map((need) => {
      if (need.kind === 'language') return this.key('language', need.name);
      if (need.kind === 'labels') {
        return foldLabels<string>(parseLabelExpression(need.expression), {
          label: (label) => this.key('label', label),
          not: (set) => store('sdiffstore', [up, set]),
          and: (operands) => store('sinterstore', operands),
          or: (operands) => store('sunionstore', operands),
        });
      }
      const versions = new Set(this.controllers.flatMap(({ capabilities }) => versionsOf(capabilities, need.name)));
      const fitting = [...versions].filter((version) => fitsRanges(need, version));
      return store('sunionstore', [
        this.key('none'),
        ...fitting.map((version) => this.key('tool', need.name, version)),
      ]);
    });
    const replies = await repliesOf(commands.sinter([up, ...sets]).del(scratch));
    return (replies.at(-2) as string[]).map(Number).sort((a, b) => a - b);
  }

  private key(...group: string[]): string {
    return `${this.redisGeneration.prefix}:group:${group.map(wellFormed).map(encodeURIComponent).join(':')}`;
  }
}
