import { createRequire } from 'node:module';
import { InvalidInput } from '../text/invalid-input';
import { withinTime } from './time-limit';

export interface ThreadCall {
  /** The path of a compiled module, and the name of a function that it exports. */
  file: string;
  name: string;
  args: unknown[];
  ms: number;
}

/** Null if the call ran out of time. An error loses its class between threads, so `NotValid` travels as `refusal`. */
export type ThreadResult = { value: unknown } | { refusal: string } | null;

const load = createRequire(__filename);

/** What a worker thread does with a call. */
export function perform({ file, name, args, ms }: ThreadCall): ThreadResult {
  const work = (load(file) as Record<string, (...given: unknown[]) => unknown>)[name];
  if (!work) throw new Error(`${file} exports no ${name}`);
  try {
    return withinTime(ms, () => work(...args));
  } catch (error) {
    if (error instanceof InvalidInput) return { refusal: error.message };
    throw error;
  }
}
