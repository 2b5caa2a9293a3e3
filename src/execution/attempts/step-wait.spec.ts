import { type StepWait, stepWaitOf } from './step-wait';

const REF = { job: 'app', number: 1 };
const BUSY = 'Waiting for next available executor';
const OLD = 3_600_000;

type Around = { offline?: boolean; cloudLabels?: string[]; earlier?: StepWait; label?: string };

function kindOf(items: object[], { offline = false, cloudLabels = [], earlier, label }: Around) {
  const queue = items.map((it, id) => ({ id, partOf: REF, why: BUSY, stuck: true, waitedMs: 0, ...it }));
  const controller = { name: 'one', nodes: { builtIn: ['built-in'], agents: [['arm']] }, inventory: { cloudLabels } };
  return stepWaitOf(
    REF,
    { controller, observation: { queue, hasOfflineNode: offline }, labels: new Map([[0, label]]) } as never,
    earlier,
  )?.kind;
}

it.each<[string, object[], object, string | undefined]>([
  ['busy executors', [{ stuck: false }], {}, undefined],
  ["another execution's step", [{ partOf: { ...REF, number: 2 } }], {}, undefined],
  ['a throttle', [{ stuck: false, blocked: true }], {}, 'blocked'],
  ['a label that nothing has', [{ why: 'There are no nodes with the label ‘gpu’' }], { offline: true }, 'no_agent'],
  ["a cloud's label", [{ why: '‘Jenkins’ doesn’t have label ‘gpu’' }], { cloudLabels: ['gpu'] }, 'awaiting_agent'],
  ['an offline agent', [{ why: 'All nodes of label ‘arm’ are offline' }], {}, 'awaiting_agent'],
  ['an agent that has long been busy', [{ why: `${BUSY} on ‘arm’`, waitedMs: OLD }], {}, 'awaiting_agent'],
  ['one that Jenkins calls by its name', [{ why: `${BUSY} on ‘Arm 1’`, waitedMs: OLD }], {}, 'awaiting_agent'],
  ['a busy built-in node beside agents', [{ why: `${BUSY} on ‘Built-In Node’`, waitedMs: OLD }], {}, undefined],
  ['a label that busy executors hide', [{}], {}, 'no_agent'],
  ['a hidden label that an offline node may have', [{}], { offline: true }, 'awaiting_agent'],
  ['a hidden label that a cloud has', [{}], { cloudLabels: ['pod'], label: 'pod' }, 'awaiting_agent'],
  ['a hidden label that no cloud has', [{}], { cloudLabels: ['pod'], label: 'gpu' }, 'no_agent'],
  ['a hidden label that is first seen late', [{ waitedMs: OLD }], { label: 'gpu' }, 'no_agent'],
  ['the busy built-in node by its label', [{ waitedMs: OLD }], { label: 'built-in' }, undefined],
  ['executors that have long been busy', [{ waitedMs: OLD }], {}, undefined],
  ['a label that has long been hidden', [{ waitedMs: OLD }], { earlier: { itemId: 0, kind: 'no_agent' } }, 'no_agent'],
  ['a reserved node', [{ why: '‘Jenkins’ is reserved for jobs with matching label', waitedMs: OLD }], {}, 'no_agent'],
  ['the worse of two', [{ blocked: true }, {}], {}, 'no_agent'],
])('a step that waits for %s', (_, items, around, kind) => expect(kindOf(items, around)).toBe(kind));
