// Breaks the mechanism that CHAOS_BREAK names, in the loaded classes of an instance, to show that the checker notices.
import { createRequire } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const load = createRequire(process.argv[1]);

/** Fails if the member is gone, as a break that patches nothing would prove nothing. */
function patch({ name, prototype }, member, descriptor) {
  if (!Object.hasOwn(prototype, member)) throw new Error(`${name} has no ${member} to break`);
  Object.defineProperty(prototype, member, descriptor);
}

const PATCHES = {
  /** Nothing tells a leader that it was replaced: not its writes, not its renewals, not the time. */
  fencing() {
    const { Term } = load('./platform/leadership/term');
    const { Leadership } = load('./platform/leadership/leadership');
    patch(Term, 'transaction', {
      value(work) {
        return this.database.transaction(work);
      },
    });
    const active = Object.getOwnPropertyDescriptor(Term.prototype, 'active');
    patch(Term, 'active', {
      get() {
        this.validUntil = Infinity;
        return active.get.call(this);
      },
    });
    const { stepDown } = Leadership.prototype;
    patch(Leadership, 'stepDown', {
      value(cause) {
        if (this.stopping.signal.aborted) stepDown.call(this, cause);
      },
    });
  },

  /** An execution that must be searched for is taken to be the job's last build. */
  marker() {
    patch(load('./jenkins/client/execution-calls').ExecutionCalls, 'findByMarker', {
      value(job) {
        return this.get({ job, number: 'lastBuild' });
      },
    });
  },

  /** Webhooks are sent from memory after the commit, in order and once. */
  outbox() {
    let last = Promise.resolve();
    patch(load('./callbacks/webhooks/webhook-outbox').WebhookOutbox, 'add', {
      async value(tx, { type, sequence, callbackUrl, data }) {
        const body = JSON.stringify({ type, sequence, data: await data() });
        const send = () => fetch(callbackUrl, { method: 'POST', body, signal: AbortSignal.timeout(200) });
        tx.afterCommit(() => (last = last.then(send).catch(() => undefined)));
      },
    });
  },

  /** The steps of a lost attempt are taken to have ended, though its script may be running still. */
  patience() {
    const { QuestionRecords } = load('./intake/fleet-steps/question-records');
    const { compare } = QuestionRecords.prototype;
    patch(QuestionRecords, 'compare', {
      async value(...given) {
        const found = await compare.apply(this, given);
        for (const question of found.seen) question.hasEnded ||= question.row.attemptStatus === 'lost';
        return found;
      },
    });
  },

  /** A lock is freed only if its holder's attempt was not lost. */
  unlock() {
    const { LockStep } = load('./intake/fleet-steps/lock/lock-step');
    const { end } = LockStep.prototype;
    patch(LockStep, 'end', {
      async value(tx, question) {
        if (question.attemptStatus !== 'lost') await end.call(this, tx, question);
      },
    });
  },

  /** A parent that is rerun doesn't look for the child of its earlier attempt. */
  takeover() {
    patch(load('./intake/fleet-steps/build/build-step').BuildStep, 'takeOver', { value: async () => false });
  },
};

// Worker threads inherit the flag that loads this file.
if (isMainThread) {
  load('reflect-metadata');
  PATCHES[process.env.CHAOS_BREAK]();
}
