import type { ChainableCommander } from 'ioredis';
import { fitsRanges, labelsOf, type Need, versionsOf } from '../../fleet/capabilities/needs';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { foldLabels, parseLabelExpression } from '../../jenkins/syntax/label-expression';
import type { RedisConnection } from '../../platform/redis/redis-connection';
import type { RedisGeneration } from '../../platform/redis/redis-generation';
import { wellFormed } from '../../platform/text/well-formed';
import { groupBy } from '../../platform/util/group-by';

/** How many answers may stay cached for requirement classes of which no build waits. */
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

/**
 * Finds the controllers that meet a build's requirements, by intersecting Redis sets. There is a set of controllers for
 * each label, language and tool version, and a set of the controllers that are up. `meetsAllNeeds` gives the same
 * answer in memory, for explanations and forecasts; a property test holds the two together.
 */
export class CapabilityGroups {
  private controllers: Controller[] = [];
  private members = new Map<string, string>();
  /** The cached answers. Equal lists of ids are one object, so that a round works on each distinct list once. */
  private readonly byClass = new Map<string, number[]>();
  private readonly sharedLists = new Map<string, number[]>();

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
      this.byClass.clear();
      this.sharedLists.clear();
    }
    this.members = members;
    this.controllers = controllers;
  }

  /** What `find` last found for the requirement class, unless a set has changed since. */
  cached(classKey: string): number[] | undefined {
    return this.byClass.get(classKey);
  }

  /** The ids of the controllers that are up and meet all the needs. The answer is cached under `classKey`. */
  async find(classKey: string, needs: Need[]): Promise<number[]> {
    const found = await this.intersect(needs);
    const ids = this.sharedLists.get(found.join()) ?? found;
    this.sharedLists.set(found.join(), ids);
    this.byClass.set(classKey, ids);
    return ids;
  }

  /** Once many answers are cached, drops those of requirement classes of which no build waits. */
  prune(waiting: ReadonlyMap<string, unknown>): void {
    if (this.byClass.size <= waiting.size + MOST_SPARE) return;
    for (const classKey of this.byClass.keys()) if (!waiting.has(classKey)) this.byClass.delete(classKey);
    this.sharedLists.clear();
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
