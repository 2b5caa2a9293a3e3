import { InvalidInput } from '../text/invalid-input';
import { KB, MB } from '../util/sizes';
import { compiled } from './compiled';
import type { ThreadCall, ThreadResult } from './thread';
import { ThreadPool } from './thread-pool';

/*
 * A call is tried on these threads in order, until one allows it enough time. So a call waits only for others that are
 * about as short as itself, and only for a few of each tenant's.
 */
const QUICK = new ThreadPool({ perTenant: 8, heapMb: 128, ms: 50, idleMs: Infinity });
const MIDDLE = new ThreadPool({ perTenant: 1, heapMb: 128, ms: 1000, idleMs: 10_000 });
const SLOW = new ThreadPool({ perTenant: 1, heapMb: 256, ms: 30_000, idleMs: 10_000 });
/** Calls with larger arguments skip the quick thread, and the middle one. */
const [QUICK_BYTES, MIDDLE_BYTES] = [128 * KB, 4 * MB];

/** What a tenant may have waiting for the other threads. A small call counts as `least`. */
const BACKLOG = { bytes: 32 * MB, least: 256 * KB };
const backlogs = new Map<string, number>();

/** Work that belongs to no tenant, or not yet, takes its turns under this name. */
export const NO_TENANT = '';

/** The tenant has too much waiting for the worker threads. */
export class ThreadBacklogFull extends Error {
  constructor() {
    super(`The tenant's files and pushes that wait to be read are over the limit of ${BACKLOG.bytes / MB} MB`);
  }
}

/** About how much memory a value takes. */
function bytesIn(value: unknown): number {
  if (typeof value === 'string') return 2 * value.length;
  if (ArrayBuffer.isView(value)) return value.byteLength;
  const inner: unknown[] = value && typeof value === 'object' ? Object.values(value) : [];
  return inner.reduce((sum: number, each) => sum + bytesIn(each), 8);
}

async function runSlowly(
  tenant: string,
  call: Omit<ThreadCall, 'ms'>,
  bytes: number,
  mayRefuse: boolean,
): Promise<ThreadResult> {
  const waiting = backlogs.get(tenant) ?? 0;
  if (mayRefuse && waiting >= BACKLOG.bytes) throw new ThreadBacklogFull();
  backlogs.set(tenant, waiting + bytes);
  try {
    return (bytes <= MIDDLE_BYTES ? await MIDDLE.run(tenant, call) : null) ?? (await SLOW.run(tenant, call));
  } finally {
    const left = (backlogs.get(tenant) ?? 0) - bytes;
    if (left > 0) backlogs.set(tenant, left);
    else backlogs.delete(tenant);
  }
}

export type ArgumentsOf<Work> = Work extends (...args: infer Args) => unknown ? Args : never;
export type ResultOf<Work> = Work extends (...args: never) => infer Result ? Result : never;

/**
 * Runs the functions of a module in worker threads. They take and return plain data, and have no effects, as one may be
 * stopped and run again. Each thread loads the module, so it must not import Nest.
 */
export class ThreadedModule<Module> {
  private readonly file: string;

  /** `path` is below src/, and has no extension. */
  constructor(path: string) {
    this.file = compiled(path);
  }

  /** Throws the function's `NotValid`, or one that names the limits of time and memory. */
  run<Name extends keyof Module & string>(tenant: string, name: Name, ...args: ArgumentsOf<Module[Name]>) {
    return this.perform<ResultOf<Module[Name]>>(tenant, name, args, false);
  }

  /** As `run`, for a request, which can be told to come back: it also throws `TooMuchText`. */
  runOrRefuse<Name extends keyof Module & string>(tenant: string, name: Name, ...args: ArgumentsOf<Module[Name]>) {
    return this.perform<ResultOf<Module[Name]>>(tenant, name, args, true);
  }

  private async perform<Result>(tenant: string, name: string, args: unknown[], mayRefuse: boolean): Promise<Result> {
    const [call, bytes] = [{ file: this.file, name, args }, bytesIn(args)];
    const outcome =
      (bytes <= QUICK_BYTES ? await QUICK.run(tenant, call) : null) ??
      (await runSlowly(tenant, call, Math.max(bytes, BACKLOG.least), mayRefuse));
    if (!outcome)
      throw new InvalidInput(
        `takes more than the limit of ${SLOW.limits.ms / 1000} s or ${SLOW.limits.heapMb} MB to read`,
      );
    if ('refusal' in outcome) throw new InvalidInput(outcome.refusal);
    return outcome.value as Result;
  }
}
