import fc from 'fast-check';
import type { AttemptEnding } from '../../src/builds/lifecycle/attempt-ending';
import { AttemptsRepository } from '../../src/builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../src/builds/lifecycle/build-lifecycle';
import { BuildsRepository } from '../../src/builds/lifecycle/builds.repository';
import { Database } from '../../src/platform/database/database';
import { Leadership } from '../../src/platform/leadership/leadership';
import { freestyle } from '../support/job-xml';
import { SEEDED } from '../support/property';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';

const STEPS = [
  'place',
  'send',
  'start',
  'succeed',
  'fail',
  'lose',
  'refuse',
  'refuseLast',
  'withdraw',
  'dequeue',
  'cancel',
  'stale',
] as const;

/** The design's rules, written without the product's table. */
class Model {
  status = 'queued';
  sent = false;
  cancelled = false;
  losses = 0;
  triggers = 0;
  events: string[] = [];

  constructor(private readonly onLoss: string) {}

  step(step: (typeof STEPS)[number]) {
    const open = ['starting', 'running'].includes(this.status);
    const sent = open && this.sent;
    if (step === 'place' && this.status === 'queued') Object.assign(this, { status: 'starting', sent: false });
    else if (step === 'send' && open && !sent) Object.assign(this, { sent: true, triggers: this.triggers + 1 });
    else if (step === 'start' && sent) this.begin();
    else if ((step === 'succeed' || step === 'fail') && sent)
      this.begin().become(step === 'fail' ? 'failed' : 'succeeded');
    else if (step === 'lose' && sent) {
      const hopeless = this.onLoss === 'never' || (++this.losses === 3 && !this.cancelled);
      this.become(hopeless ? 'lost' : 'queued');
    } else if (step === 'refuse' && this.status === 'starting') this.become('queued');
    else if (step === 'refuseLast' && this.status === 'starting') this.become(this.cancelled ? 'aborted' : 'error');
    else if (step === 'withdraw' && open && !sent) this.become('queued');
    else if (step === 'dequeue' && sent) this.become('aborted');
    else if (step === 'cancel' && sent) this.cancelled = true;
    else if (step === 'cancel' && (open || this.status === 'queued')) this.become('aborted');
  }

  private begin() {
    if (this.status === 'starting') this.become('running');
    return this;
  }

  private become(status: string) {
    this.status = status === 'queued' && this.cancelled ? 'aborted' : status;
    this.events.push(`build.${{ running: 'started', queued: 'requeued' }[this.status] ?? this.status}`);
  }
}

const ENDINGS: Record<string, AttemptEnding> = {
  succeed: { kind: 'result', result: 'succeeded' },
  fail: { kind: 'result', result: 'failed' },
  lose: { kind: 'lost', reason: 'lost' },
  refuse: { kind: 'refused', reason: 'refused', last: false },
  refuseLast: { kind: 'refused', reason: 'refused', last: true },
  withdraw: { kind: 'withdrawn', reason: 'withdrawn' },
  dequeue: { kind: 'cancelled', reason: 'cancelled' },
};

test('any steps, in any order, leave a build and its outbox as the model says', async () => {
  const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
  await api.addController('one');
  // Without a leader, nothing but this test moves a build.
  await api.app.get(Leadership).onModuleDestroy();
  for (const onLoss of ['rerun', 'never']) await api.saveJob(onLoss, freestyle('true'), { onLoss });
  const [database, lifecycle, builds] = [
    api.app.get(Database),
    api.app.get(BuildLifecycle),
    api.app.get(BuildsRepository),
  ];
  const reached = new Set<string>();
  const onward = fc.constantFrom<(typeof STEPS)[number][]>(['place', 'send'], ['place', 'send', 'start', 'lose']);
  const steps = fc.array(
    fc.oneof(
      onward,
      fc.constantFrom(...STEPS).map((step) => [step]),
    ),
    { maxLength: 10, size: 'max' },
  );

  await fc.assert(
    fc.asyncProperty(fc.constantFrom('rerun', 'rerun', 'never'), steps, async (onLoss, sequence) => {
      const { id: buildId } = await api.submit(onLoss, { callbackUrl: receiver.url });
      const model = new Model(onLoss);
      let triggers = 0;
      for (const step of sequence.flat()) {
        const attempts = await api.app.get(AttemptsRepository).ofBuild(buildId);
        const [attempt = { id: 0, buildId }, earlier = { id: 0, buildId }] = attempts.reverse();
        await database.transaction(async (tx) => {
          if (step === 'place')
            await lifecycle.openAttempts(tx, {
              buildId,
              controllerId: 1,
              controller: 'one',
              controllerUrl: '',
              job: onLoss,
              slots: 1,
            });
          else if (step === 'send') triggers += Number(await lifecycle.claimTrigger(tx, attempt, null));
          else if (step === 'start') await lifecycle.markRunning(tx, attempt, {});
          else if (step === 'cancel') await lifecycle.stop(tx, buildId, 'cancelled');
          else if (step === 'stale') await lifecycle.closeAttempt(tx, earlier, ENDINGS.fail);
          else await lifecycle.closeAttempt(tx, attempt, ENDINGS[step]);
        });
        model.step(step);
        expect([step, (await builds.findOrFail(buildId)).status, triggers]).toEqual([
          step,
          model.status,
          model.triggers,
        ]);
      }
      const { items } = await api.read(`/deliveries?build=${buildId}`);
      expect(items.reverse().map(({ sequence: number, type }) => [number, type])).toEqual(
        model.events.map((type, index) => [index + 1, type]),
      );
      reached.add(model.losses === 3 ? 'lost thrice' : model.status);
    }),
    {
      ...SEEDED,
      numRuns: 60,
      examples: [
        ['rerun', Array(3).fill(['place', 'send', 'lose'])],
        ['never', [['place', 'refuseLast']]],
        ['never', [['place', 'send', 'start', 'cancel']]],
      ],
    },
  );
  expect([...reached].sort()).toEqual([
    'aborted',
    'error',
    'failed',
    'lost',
    'lost thrice',
    'queued',
    'running',
    'starting',
    'succeeded',
  ]);
});
