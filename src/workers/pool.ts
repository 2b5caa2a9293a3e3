import { join } from 'node:path';
import { Piscina } from 'piscina';
import { Turns } from '../platform/turns';
import type { Outcome, Task } from './thread';

/** A thread can load only compiled files. This is their folder, seen from src/ too. */
export const compiled = (file: string): string => join(__dirname, '../../dist', `${file}.js`);

interface Size {
  threads: number;
  heapMb: number;
  /** How long a task may take. */
  ms: number;
  /** How long an idle thread is kept. */
  idleMs: number;
}

/** Worker threads at which tenants take turns: each has one task under way or in line, and its others wait behind that. */
export class Pool {
  private readonly turns = new Turns();
  private piscina?: Piscina<Task, Outcome>;

  constructor(readonly size: Size) {}

  /** Null if the task ran out of time or memory. */
  run(tenant: string, task: Omit<Task, 'ms'>): Promise<Outcome> {
    const { threads, heapMb, ms, idleMs } = this.size;
    // Idle threads don't keep the process alive, so there is nothing to shut down.
    const piscina = (this.piscina ??= new Piscina({
      filename: compiled('workers/thread'),
      name: 'perform',
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: idleMs,
      resourceLimits: { maxOldGenerationSizeMb: heapMb, maxYoungGenerationSizeMb: 8 },
    }));
    return this.turns
      .take(tenant, () => piscina.run({ ...task, ms }))
      .catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY') return null;
        throw error;
      });
  }
}
