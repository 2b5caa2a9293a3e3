import { type Environment, environmentOf } from '../execution/environment';
import type { RunThread } from '../execution/run-thread';
import { NOTE } from '../model/console-notes';
import type { Jenkins } from '../model/jenkins';
import type { Run } from '../model/run';
import { ScriptError, type Variables } from './values';

/** Where in a Pipeline a step runs. A block hands a changed copy to its body. */
export interface Context {
  jenkins: Jenkins;
  run: Run;
  thread: RunThread;
  variables: Variables;
  /** Set through `env.NAME = value`, for the whole run. */
  assigned: Environment;
  /** Set by the enclosing blocks. */
  overrides: Environment;
  /** Absent outside a `node` block. */
  directory?: string;
  inParallel?: true;
}

export type Body<T = unknown> = (context: Context) => Promise<T>;

export function environmentIn({ run, assigned, overrides }: Context): Environment {
  return { ...environmentOf(run), ...assigned, ...overrides };
}

export function withVariables(context: Context, variables: Environment): Context {
  return { ...context, overrides: { ...context.overrides, ...variables } };
}

export function directoryOf({ directory }: Context): string {
  if (directory) return directory;
  const cure = 'Perhaps you forgot to surround the step with a step that provides this, such as: node';
  throw new ScriptError(`Required context class hudson.FilePath is missing\n${cure}`);
}

export function say({ thread, run }: Context, line: string): void {
  thread.once(() => run.say(line));
}

export const trace = (context: Context, text: string) => say(context, `${NOTE}[Pipeline] ${text}`);

/** Starts a step. A quiet-down pauses a Pipeline here, between two steps. */
export async function startStep(context: Context, step: string): Promise<void> {
  const { jenkins, thread, run } = context;
  if (thread.once(() => jenkins.quietDown !== undefined)) {
    await thread.wait<void>((resolve) => {
      if (!jenkins.quietDown) return jenkins.lifetime.after(0, resolve);
      run.say('Pausing (Preparing for shutdown)');
      jenkins.paused.add(resolve);
      return () => jenkins.paused.delete(resolve);
    });
  }
  trace(context, step);
}

export async function blockStep<T>(context: Context, step: string, work: () => Promise<T>): Promise<T> {
  await startStep(context, step);
  try {
    return await work();
  } finally {
    trace(context, `// ${step}`);
  }
}

export async function braces<T>(context: Context, body: Body<T>, label?: string): Promise<T> {
  trace(context, label === undefined ? '{' : `{ (${label})`);
  try {
    return await body(context);
  } finally {
    trace(context, '}');
  }
}
