import { missingStepLabels, whyNodeIsUnfit } from './node-fit';

const DONE = { state: 'done' };
const CLOSED = { state: 'failed', problem: 'it may not', builtInTakesAny: true, agentsTakeAny: false };

function verdict(setUp: object, { labels = [], unlabelled = false, needs = [], ignore = [], parameter = null }) {
  const controller = {
    capabilities: { labels: ['stated'] },
    nodes: { builtIn: ['built-in', 'own'], agents: [['arm', 'big']], setUp },
    inventory: { cloudLabels: ['pod', 'windows'] },
  } as never;
  const version = {
    facts: { kind: 'pipeline', nodes: { labels, unlabelled, parameter } },
    policy: { uses: { ignore } },
  };
  const request = { version, needs } as never;
  return missingStepLabels(controller, request).length > 0 ? 'missing' : whyNodeIsUnfit(controller, request);
}

const NEEDS = [{ kind: 'language', name: 'java' }];
const says = expect.stringContaining;

it.each<[object, object, unknown]>([
  [DONE, { labels: ['stated && own', 'master', 'arm && big', 'pod && !windows'] }, null],
  [DONE, { labels: ['stated && arm'] }, 'missing'],
  [DONE, { labels: ['own', 'gpu'] }, 'missing'],
  [DONE, { labels: ['gpu'], ignore: ['gpu'] }, null],
  [DONE, { parameter: { default: 'gpu' } }, 'missing'],
  [DONE, { parameter: { default: 'gpu' }, ignore: ['gpu'] }, null],
  [CLOSED, { labels: ['own', 'arm'], unlabelled: true, needs: NEEDS }, null],
  [CLOSED, { labels: ['stated'] }, says('lacks the label stated on its built-in node')],
  [CLOSED, { labels: ['master'] }, says('lacks the label master on its built-in node')],
  [{ ...CLOSED, builtInTakesAny: false }, { labels: ['own'] }, null],
  [{ ...CLOSED, builtInTakesAny: false }, { unlabelled: true }, says('takes only steps with a label')],
  [{ ...CLOSED, agentsTakeAny: true }, { unlabelled: true }, null],
  [{ ...CLOSED, agentsTakeAny: true }, { unlabelled: true, needs: NEEDS }, says('has agents that take steps')],
])('with the set-up %j, steps that ask for %j', (setUp, asks, expected) =>
  expect(verdict(setUp, asks)).toEqual(expected),
);
