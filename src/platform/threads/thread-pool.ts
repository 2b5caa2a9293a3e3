import { Piscina } from 'piscina';
import { KeyedMutex } from '../util/keyed-mutex';
import { compiled } from './compiled';
import type { ThreadCall, ThreadResult } from './thread';

interface ThreadLimits {
  /** How many calls a tenant may have under way or in line. */
  perTenant: number;
  heapMb: number;
  /** How long a call may take. */
  ms: number;
  /** How long an idle thread is kept. */
  idleMs: number;
}

/** A worker thread at which tenants take turns: each has a few calls under way or in line, and its others wait behind those. */
export class ThreadPool {
  private readonly mutex = new KeyedMutex();
  private taken = 0;
  private piscina?: Piscina<ThreadCall, ThreadResult>;

  constructor(readonly limits: ThreadLimits) {}

  /** Null if the call ran out of time or memory. */
  run(tenant: string, call: Omit<ThreadCall, 'ms'>): Promise<ThreadResult> {
    const { perTenant, heapMb, ms, idleMs } = this.limits;
    // Idle threads don't keep the process alive, so there is nothing to shut down.
    const piscina = (this.piscina ??= new Piscina({
      filename: compiled('platform/threads/thread'),
      name: 'perform',
      minThreads: 0,
      maxThreads: 1,
      // Handed over one by one, each would wait for a turn of the main thread, which is long under load.
      concurrentTasksPerWorker: perTenant,
      idleTimeout: idleMs,
      resourceLimits: { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 8 },
    }));
    return this.mutex
      .run(`${this.taken++ % perTenant} ${tenant}`, () => piscina.run({ ...call, ms }))
      .catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') return null;
        throw error;
      });
  }
}
