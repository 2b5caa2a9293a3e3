import { join } from 'node:path';
import { Piscina } from 'piscina';
import { KeyedMutex } from '../util/keyed-mutex';
import type { ThreadResult, ThreadCall } from './thread';

/** A thread can load only compiled files. This is their folder, seen from src/ too. */
export const compiled = (file: string): string => join(__dirname, '../../../dist', `${file}.js`);

interface Size {
  /** How many tasks a tenant may have under way or in line. */
  perTenant: number;
  heapMb: number;
  /** How long a task may take. */
  ms: number;
  /** How long an idle thread is kept. */
  idleMs: number;
}

/** A worker thread at which tenants take turns: each has a few tasks under way or in line, and its others wait behind those. */
export class ThreadPool {
  private readonly turns = new KeyedMutex();
  private taken = 0;
  private piscina?: Piscina<ThreadCall, ThreadResult>;

  constructor(readonly size: Size) {}

  /** Null if the task ran out of time or memory. */
  run(tenant: string, task: Omit<ThreadCall, 'ms'>): Promise<ThreadResult> {
    const { perTenant, heapMb, ms, idleMs } = this.size;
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
    return this.turns
      .run(`${this.taken++ % perTenant} ${tenant}`, () => piscina.run({ ...task, ms }))
      .catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') return null;
        throw error;
      });
  }
}
