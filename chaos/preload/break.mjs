// Breaks the mechanism that CHAOS_BREAK names, in the loaded classes of an instance, to show that the checker notices.
import { createRequire } from 'node:module';

const load = createRequire(process.argv[1]);
load('reflect-metadata');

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
};

PATCHES[process.env.CHAOS_BREAK]();
