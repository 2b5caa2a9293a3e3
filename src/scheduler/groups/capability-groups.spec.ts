import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { onCleanup } from '../../../test/support/cleanup';
import { SEEDED } from '../../../test/support/property';
import { scenario } from '../../../test/support/scheduling-scenario';
import { capabilitiesInput, requiresInput } from '../../fleet/capabilities/capabilities';
import { type Need, needsOf } from '../../fleet/capabilities/needs';
import { parseRedisUrl } from '../../platform/config/store-urls';
import { RedisGeneration } from '../../platform/redis/redis-generation';
import { CapabilityGroups } from './capability-groups';

// Few names, so that fleets and requirements often meet. Some differ only in letter case or in how an accent is composed,
// and some could be mistaken for each other, or for another group, in a Redis key.
const LABELS = ['linux', 'Linux', '构建机', '构建', 'caf\u00E9', 'cafe\u0301', 'a b', 'a:b', 'a%3Ab', 'alive', 'java'];
const LANGUAGES = ['java', 'Java', 'C++', '易语言', 'linux'];
const TOOLS = ['jdk', 'JDK', 'maven', '编译器'];
const VERSIONS = ['8', '1.8.0_292', 'JDK8', '17', '17.0.2+8', '3.6.3', '3.9.6', 'v20'];
const RANGES = ['*', '8', '1.8', '17', '3', '3.9', '>=3.6 <4', '>=11', '<17', '^3.6', '8 || 17'];

const oneOf = <T>(values: T[]) => fc.constantFrom(...values);
const sometimes = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
/** The API refuses two names of one tool that differ only in letter case. */
const toolTable = <T>(value: fc.Arbitrary<T>, maxLength: number) =>
  fc
    .uniqueArray(fc.tuple(oneOf(TOOLS), value), { maxLength, selector: ([name]) => name.toLowerCase() })
    .map(Object.fromEntries);

const { labelExpression } = fc.letrec<{ labelExpression: string }>((tie) => ({
  labelExpression: fc.oneof(
    { maxDepth: 3 },
    oneOf([...LABELS, 'built-in', 'master', 'unknown']).map((label) => (label.includes(' ') ? `"${label}"` : label)),
    tie('labelExpression').map((operand) => `!(${operand})`),
    fc
      .tuple(tie('labelExpression'), oneOf(['&&', '||', '->', '<->']), tie('labelExpression'))
      .map(([left, operator, right]) => `(${left}) ${operator} (${right})`),
  ),
}));

const requirements = fc
  .record({
    labels: sometimes(labelExpression),
    language: sometimes(oneOf(LANGUAGES)),
    tools: sometimes(toolTable(oneOf(RANGES), 2)),
  })
  .map((given) => requiresInput.parse(given));

/** A job's requirements, which a build may narrow. */
const anyNeeds = fc.array(requirements, { minLength: 1, maxLength: 2 }).map((all) => needsOf(...all));

const anyState = oneOf(['up', 'up', 'up', 'up', 'suspect', 'down']);
const anyCapabilities = fc
  .record({
    labels: fc.subarray(LABELS),
    languages: fc.subarray(LANGUAGES),
    tools: toolTable(fc.subarray(VERSIONS), 3),
  })
  .map((given) => capabilitiesInput.parse(given));
const anyController = fc.record({
  id: fc.integer({ min: 1, max: 12 }),
  state: anyState,
  capabilities: anyCapabilities,
});

/** A controller joins or is replaced, changes only its state or only its capabilities, or is removed. */
const anyChange = fc.oneof(
  fc.record({ put: anyController }),
  fc.record({ index: fc.nat(), edit: fc.record({ state: oneOf(['up', 'suspect', 'down']) }) }),
  fc.record({ index: fc.nat(), edit: fc.record({ capabilities: anyCapabilities }) }),
  fc.record({ index: fc.nat() }),
);

/** As in the fleet's cache, a changed controller is a new object, and the others stay the same objects. */
function changed(fleet, { put, index, edit }) {
  if (put) return [...fleet.filter(({ id }) => id !== put.id), put];
  return fleet.flatMap((it, at) => (at !== index % fleet.length ? it : edit ? { ...it, ...edit } : []));
}

function matchedInMemory(fleet: object[], needs: Need[]): number[] {
  const { snapshot, lanes } = scenario({ fleet });
  const [{ targets }] = snapshot.withBacklog([{ ...lanes[0], needs }]).classes;
  return targets.map(({ controller }) => controller.id).sort((a, b) => a - b);
}

/** Asks as the dispatcher does, so that a stale cached answer shows too. */
async function matchedInRedis(groups: CapabilityGroups, needs: Need[]): Promise<number[]> {
  const classKey = JSON.stringify(needs);
  return groups.cached(classKey) ?? groups.find(classKey, needs);
}

test('Redis and memory match the same controllers to any requirements, as the fleet changes', async () => {
  const client = new Redis(parseRedisUrl(process.env.TEST_REDIS_URL));
  const redis = { client, prefix: `test:${randomUUID()}`, connections: 1 } as never;
  onCleanup(() => client.disconnect());
  const answers = { none: 0, some: 0, all: 0 };

  const property = fc.asyncProperty(
    fc.uniqueArray(anyController, { minLength: 3, maxLength: 8, selector: ({ id }) => id }),
    fc.array(anyChange, { maxLength: 4 }),
    fc.array(anyNeeds, { minLength: 4, maxLength: 6 }),
    async (first, changes, classes) => {
      const groups = new CapabilityGroups(redis, await RedisGeneration.begin(redis, 1));
      const fleets = changes.reduce((all, change) => [...all, changed(all.at(-1), change)], [first]);
      for (const fleet of fleets) {
        await groups.sync(fleet);
        const expected = classes.map((needs) => matchedInMemory(fleet, needs));
        expect(await Promise.all(classes.map((needs) => matchedInRedis(groups, needs)))).toEqual(expected);
        const up = fleet.filter(({ state }) => state === 'up').length;
        for (const { length } of expected) answers[length === 0 ? 'none' : length < up ? 'some' : 'all']++;
      }
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 100 });
  // Two matchers that never found anything would agree too.
  expect(Math.min(...Object.values(answers))).toBeGreaterThan(50);
});
