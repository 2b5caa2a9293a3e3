import { nodeVariables } from '../execution/environment';
import { withExecutor } from '../execution/executors';
import { Interruption, Unsupported } from '../execution/run-thread';
import { timeSpan } from '../model/time-span';
import { blockStep, type Body, braces, type Context, say, withVariables } from './context';
import { type EvaluatedCall, show } from './values';

/* The Pipeline steps that take a body: `node`, `stage`, `parallel` and `timeout`. */

const UNIT_MS: Record<string, number> = { MILLISECONDS: 1, SECONDS: 1000, MINUTES: 60_000, HOURS: 3_600_000 };

const TIMED_OUT = {
  causeClass: 'org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout',
  reportAtEnd: true,
};

export function durationOf(step: EvaluatedCall, defaultUnit: string): number {
  const ms = Number(show(step.main('time'))) * (UNIT_MS[step.text('unit') ?? defaultUnit] ?? NaN);
  if (Number.isNaN(ms)) throw new Unsupported(`the time given to ${step.name}`);
  return ms;
}

export function onNode<T>(context: Context, label: string, body: Body<T>): Promise<T> {
  const { jenkins, thread, run } = context;
  const { node } = jenkins;
  return blockStep(context, 'node', () =>
    withExecutor(jenkins, thread, { run, label }, () => {
      const directory = thread.once(() => node.freeWorkspace(run.job.fullName));
      thread.once(() => {
        run.record.workspace ??= directory;
        jenkins.files.enter(directory, jenkins.lifetime.now());
      });
      say(context, `Running on Jenkins in ${directory}`);
      const inner = { ...withVariables(context, nodeVariables(directory, node.labels)), directory };
      return node.inWorkspace(directory, run, () => braces(inner, body));
    }),
  );
}

export function inStage<T>(context: Context, name: string, body: Body<T>): Promise<T> {
  return blockStep(context, 'stage', () => braces(withVariables(context, { STAGE_NAME: name }), body, name));
}

export function inParallel(context: Context, branches: [string, Body][], failFast: boolean): Promise<null> {
  return blockStep(context, 'parallel', async () => {
    const errors: unknown[] = [];
    const runBranch = async (name: string, body: Body, inner: Context) => {
      try {
        await braces(inner, body, `Branch: ${name}`);
      } catch (error) {
        say(inner, `Failed in branch ${name}`);
        if (errors.push(error) > 1 || !failFast) return;
        inner.thread.once(() => context.thread.interrupt(new Interruption('', 'ABORTED', 'script')));
      } finally {
        context.jenkins.questions.changed();
      }
    };
    await Promise.all(
      branches.map(([name, body]) =>
        context.thread.fork((thread) => runBranch(name, body, { ...context, thread, inParallel: true })),
      ),
    );
    if (errors.length > 0) throw errors[0];
    return null;
  });
}

export function withTimeout<T>(context: Context, step: EvaluatedCall, body: Body<T>): Promise<T> {
  const { jenkins, run } = context;
  const { lifetime, settings } = jenkins;
  const ms = durationOf(step, 'MINUTES');
  return blockStep(context, 'timeout', () => {
    say(context, `Timeout set to expire in ${timeSpan(ms)}`);
    const end = context.thread.once(() => lifetime.now() + ms / settings.speed);
    return context.thread.fork(async (thread) => {
      const cancel = lifetime.after(end - lifetime.now(), () => {
        run.say('Cancelling nested steps due to timeout');
        thread.interrupt(new Interruption('Timeout has been exceeded', 'ABORTED', 'timeout', TIMED_OUT));
      });
      return braces({ ...context, thread }, body).finally(cancel);
    });
  });
}
