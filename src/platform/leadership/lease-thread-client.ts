import { MessageChannel, Worker } from 'node:worker_threads';
import type { DatabaseAddress } from '../config/store-urls';
import { type Log, messageOf } from '../logging/log';
import { compiled } from '../threads/compiled';
import { SharedDeadline } from './lease';
import type { RenewalOrder } from './lease-thread';

const THREAD_FILE = compiled('platform/leadership/lease-thread');

/** One for the process, started with its first term. */
let thread: Worker | undefined;

function startThread(log: Log): Worker {
  // Without the flags and NODE_OPTIONS of the process, whose preloaded modules are meant for its main thread.
  const options = { execArgv: [], env: {}, resourceLimits: { maxYoungGenerationSizeMb: 2 } };
  const started = new Worker(THREAD_FILE, options)
    .on('error', (error) => log.warn('the thread that keeps the lease has failed', { cause: messageOf(error) }))
    .on('exit', () => (thread = undefined));
  started.unref();
  return started;
}

/** Has another thread renew one term's lease whenever the main thread is late with it. */
export class LeaseThreadClient {
  /** Until then no other instance can have taken the lease, whichever thread renewed it. */
  readonly deadline = new SharedDeadline();
  private readonly channel = new MessageChannel();

  constructor(address: DatabaseAddress, log: Log) {
    const order: RenewalOrder = { address, memory: this.deadline.memory, port: this.channel.port2 };
    (thread ??= startThread(log)).postMessage(order, [order.port]);
  }

  /** The main thread has renewed the lease. `statement` does so again. */
  renewed(validUntil: number, statement: string): void {
    this.deadline.extendTo(validUntil);
    this.channel.port1.postMessage(statement);
  }

  stop(): void {
    this.channel.port1.close();
  }
}
