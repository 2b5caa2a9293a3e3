import assert from 'node:assert/strict';
import { test } from 'node:test';
import { check } from './check.mjs';
import { RULES } from './rules.mjs';
import { Story } from './story.mjs';

const CRASHED = { result: null, endedBy: 'crash' };
const STOPPED = { result: 'ABORTED', endedBy: 'user' };
const SWALLOWED = { status: 502, faults: { trigger: 'proxy-error' } };

/** Its first attempt is given up at `to`, and the second succeeds elsewhere. */
const rerun = (story, to, first, job) =>
  story.build({
    job,
    attempts: [
      { status: 'lost', to, ...first },
      { on: 'b', from: to },
    ],
  });

function replayed(story, to, rest) {
  const build = story.build({ job: 'publish' });
  story.fault('dead', 'a', 5, 6);
  story.runsAgain(build, 'a', 6, to, rest);
}

function triggeredBy(story, ...senders) {
  for (const [sender, from] of senders)
    story.build({ sent: from, attempts: [{ to: from + 0.3, trigger: { sender } }] });
}

const waitsLong = (story, rest) => story.build({ attempts: [{ from: 20 }], ...rest });

const holder = (story, on, inside, rest) => story.build({ lock: 'db', attempts: [{ on, to: 5, inside, ...rest }] });

/** Its controller falls silent, it is given up, and it is stopped inside the lock at 10 s. Its rerun goes in `at`. */
function lostHolder(story, at) {
  story.fault('unreachable', 'a', 1, 9);
  const first = { status: 'lost', to: 7.5, inside: [0.5], ran: { ...STOPPED, to: 10 } };
  story.build({ lock: 'db', attempts: [first, { on: 'b', from: 7.5, to: 12, inside: [at, 11] }] });
}

/** Still waiting for the lock when the run ends. */
function stuck(story) {
  holder(story, 'b', undefined, { ran: { to: null } });
  story.records.webhooks.pop();
}

/** A parent that is rerun after a crash, with these builds as its child. */
function withChildren(story, ...children) {
  story.fault('dead', 'a', 1, 9);
  const parent = rerun(story, 4, { ran: { ...CRASHED, to: 9 } }, 'ship');
  for (const attempt of children) story.build({ job: 'publish', parent, attempts: [{ on: 'b', ...attempt }] });
}

/** A story, what is done to the scheduler in it, and the rules that it breaks. */
const CASES = [
  ['a build that goes well', [], (story) => story.build()],
  ['a build that never ends', ['no-end'], (story) => story.build() && story.records.webhooks.pop()],
  ['an answer with another end', ['two-ends'], (story) => (story.build().answer.status = 'failed')],
  ['one key with two ids', ['doubled'], (story) => story.build().tries.push({ status: 202, id: 99 })],
  [
    'a failure told as success',
    ['contradicted'],
    (story) => story.build({ attempts: [{ ran: { result: 'FAILURE' } }] }),
  ],
  [
    'a success that never ran',
    ['contradicted', 'missing-event'],
    (story) => story.build({ attempts: [{ ran: null }] }),
  ],
  ['an abort that was asked for', [], (story) => story.build({ cancelled: 1, attempts: [{ status: 'aborted' }] })],
  ['an abort that was not', ['contradicted'], (story) => story.build({ attempts: [{ status: 'aborted' }] })],
  ['an expiry without a limit', ['contradicted'], (story) => story.build({ attempts: [], status: 'expired' })],
  ['a time that is minutes off', ['wrong-time'], (story) => (story.build().tries[0].sentAt += 120_000)],
  ['a 503 with Retry-After', [], (story) => story.build().tries.push({ status: 503, code: 'away', retryAfter: '1' })],
  ['a 503 without', ['bad-refusal'], (story) => story.build().tries.push({ status: 503, code: 'away' })],
  [
    'nothing accepted without Redis',
    ['bad-refusal'],
    (story) => {
      story.build().tries.push({ status: 0, sentAt: story.records.startedAt + 11_000 });
      story.fault('redis', 'redis', 10, 14);
    },
  ],

  ['two triggers of one attempt', ['triggered-twice'], (story) => story.build({ attempts: [{ trigger: [{}, {}] }] })],
  [
    'a rerun after a crash',
    [],
    (story) => {
      story.fault('dead', 'a', 1, 9);
      rerun(story, 4, { ran: { ...CRASHED, to: 9 } });
    },
  ],
  [
    'the same for a `never` build',
    ['never-ran-twice'],
    (story) => {
      story.fault('dead', 'a', 1, 9);
      rerun(story, 4, { ran: { ...CRASHED, to: 9 } }, 'publish');
    },
  ],
  ['a rerun after an unknown fate', [], (story) => rerun(story, 15, { trigger: SWALLOWED, ran: null })],
  [
    'one before the grace is over',
    ['lost-without-cause'],
    (story) => rerun(story, 5, { trigger: SWALLOWED, ran: null }),
  ],
  [
    "a `never` build sent again after a proxy's error",
    ['never-sent-twice'],
    (story) => rerun(story, 1, { status: 'refused', trigger: SWALLOWED, ran: null }, 'publish'),
  ],
  [
    'and after Jenkins refused it',
    [],
    (story) => rerun(story, 1, { status: 'refused', trigger: { status: 500 }, ran: null }, 'publish'),
  ],
  ...[
    ['a long silence', [], 'unreachable', 'a', 9],
    ['a short stall', ['lost-without-cause'], 'unreachable', 'a', 3],
    ["another controller's silence", ['lost-without-cause'], 'unreachable', 'b', 9],
    ["the fleet's silence", ['lost-without-cause'], 'braked', 'a', 9],
    ['a change of leader', ['lost-without-cause'], 'leader', 'x', 9],
  ].map(([cause, rules, effect, target, to]) => [
    `a rerun after ${String(cause)}`,
    rules,
    (story) => {
      story.fault(effect, target, 1, to);
      rerun(story, 7.5, { ran: { ...STOPPED, to: 10 } });
    },
  ]),
  [
    'a stale execution that is left alone',
    ['stale-not-aborted'],
    (story) => {
      story.fault('unreachable', 'a', 1, 9);
      rerun(story, 7.5, { ran: { to: 30 } });
    },
  ],
  [
    'work for a controller that is not reconciled',
    ['stale-not-aborted'],
    (story) => {
      story.fault('unreachable', 'a', 1, 9);
      rerun(story, 7.5, { ran: { ...STOPPED, to: 16 } });
      story.build({ sent: 10 });
    },
  ],
  [
    'a fourth loss',
    ['too-many-attempts'],
    (story) => story.build({ attempts: [1, 2, 3, 4].map((from) => ({ from, status: 'lost', ran: CRASHED })) }),
  ],
  ['a replay that is aborted', [], (story) => replayed(story, 7)],
  ['a replay that runs on', ['stale-not-aborted'], (story) => replayed(story, 60, { endedBy: 'script' })],
  [
    'a second execution of another queue item',
    ['never-ran-twice', 'triggered-twice'],
    (story) => replayed(story, 7, { queueId: 1000 }),
  ],
  [
    'two builds of a serial job at once',
    ['serial-overlap'],
    (story) => ['a', 'b'].map((on) => story.build({ job: 'deploy', attempts: [{ on }] })),
  ],
  ['two instances in turn', ['two-leaders'], (story) => triggeredBy(story, ['x', 0], ['y', 0.5], ['x', 1])],
  ['the same with a lease between', [], (story) => triggeredBy(story, ['x', 0], ['y', 0.5], ['x', 4])],

  ['a wait beside a free slot', ['idle-slot'], waitsLong],
  [
    'a wait while Redis is away',
    [],
    (story) => {
      story.fault('redis', 'redis', 0, 18);
      waitsLong(story);
    },
  ],
  [
    'a wait for the only slot that fits',
    [],
    (story) => {
      story.build({ attempts: [{ to: 20 }] });
      waitsLong(story, { label: 'a' });
    },
  ],
  [
    'a second slot that is never used',
    ['idle-slot'],
    (story) => {
      story.records.controllers.a.executors = 2;
      story.build({ attempts: [{ to: 20 }] });
      waitsLong(story, { label: 'a' });
    },
  ],
  ['a slot kept after its build', ['idle-slot'], (story) => story.build({ attempts: [{ to: 20, ran: { to: 1 } }] })],
  [
    'a later build that starts first',
    ['overtaken'],
    (story) => {
      story.build({ attempts: [{ from: 3 }] });
      story.build({ sent: 1 });
    },
  ],

  ['a wait without a reason', ['no-reason'], (story) => (story.build().answer.waiting = null)],
  ['a reason that is false', ['wrong-reason'], (story) => (story.build().answer.waiting.reason = 'no_match')],

  ['a start that is not told', ['missing-event'], (story) => story.build() && story.records.webhooks.shift()],
  ['a start that is not tried again', ['missing-event'], (story) => (story.build().webhooks[0].taken = false)],
  ['an end before its start', ['out-of-order'], (story) => story.build() && story.records.webhooks.reverse()],
  ['an event that comes twice', [], (story) => story.records.webhooks.push(story.build().webhooks[1])],
  [
    'one that differs the second time',
    ['event-changed'],
    (story) => {
      const [first] = story.build().webhooks;
      story.records.webhooks.push({ ...first, body: { ...first.body, timestamp: 'later' } });
    },
  ],

  ['a hostile input that is refused', [], ({ records }) => records.hostile.played.push({ statuses: [400, 503, 0] })],
  ['one that gets a 500', ['hostile-500'], ({ records }) => records.hostile.played.push({ statuses: [202, 500] })],
  ['a hostile build that stays open', ['hostile-stuck'], ({ records }) => (records.hostile.leftOpen = 1)],

  ['a controller that gets no more work', ['controller-unused'], (story) => story.fault('dead', 'a', 195, 196)],

  ['a lock that is handed over', [], (story) => holder(story, 'a', [1, 2]) && holder(story, 'b', [2, 3])],
  ['one that is shared', ['two-holders'], (story) => holder(story, 'a', [1, 3]) && holder(story, 'b', [2, 4])],
  ['a lock that is kept until its lost holder is stopped', [], (story) => lostHolder(story, 10.5)],
  ['one that is freed when its holder is given up', ['two-holders'], (story) => lostHolder(story, 8)],
  [
    'a lock that a restore took from its holder',
    [],
    (story) => {
      story.fault('restored', 'a', 2, 2.5);
      holder(story, 'a', [1]);
      holder(story, 'b', [3, 4]);
    },
  ],
  [
    'a wait for a lock that nobody is in',
    ['lock-left-over', 'no-end'],
    (story) => holder(story, 'a', [1, 2]) && stuck(story),
  ],
  ['a wait for one that is held', ['no-end'], (story) => holder(story, 'a', [1, 199], { to: 199 }) && stuck(story)],
  ['a child that its rerun parent finds', [], (story) => withChildren(story, { from: 0.5 })],
  [
    'one that it starts again',
    ['child-doubled', 'doubled'],
    (story) => withChildren(story, { from: 0.5 }, { from: 4.5 }),
  ],
  [
    'one that the rerun aborts',
    ['contradicted'],
    (story) => withChildren(story, { from: 0.5, to: 4, status: 'aborted' }),
  ],
  ['a wait beside a slot without the hook', [], (story) => waitsLong(story, { job: 'ship' })],
];

function judge(tell) {
  const story = new Story();
  tell(story);
  return check(story.finish());
}

for (const [name, rules, tell] of CASES) {
  await test(`${String(name)}: ${rules.join(', ') || 'passes'}`, () => {
    assert.deepEqual(new Set(judge(tell).violations.map(({ rule }) => rule)), new Set(rules));
  });
}

await test('a replay is counted apart', () => {
  assert.deepEqual(judge((story) => replayed(story, 7)).figures.replays, ['aborted (never)']);
});

await test('some story breaks each rule', () => {
  assert.deepEqual(new Set(CASES.flatMap(([, rules]) => rules)), new Set(Object.keys(RULES)));
});
