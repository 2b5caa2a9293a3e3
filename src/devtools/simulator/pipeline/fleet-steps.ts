import type { Environment } from '../execution/environment';
import { Interruption, Unsupported } from '../execution/run-thread';
import type { QuestionReply } from '../model/questions';
import type { Result } from '../model/run';
import { blockStep, type Body, braces, type Context, directoryOf, say, startStep, withVariables } from './context';
import { asCall, Closure, EvaluatedCall, listOf, ScriptError, show, type Value } from './values';

/* Plays the hook's part `steps`: the Pipeline steps that pass their arguments on to the scheduler, and wait. */

type Args = Record<string, unknown>;

interface FleetStep {
  /** The name of the argument that may be given without one. */
  main: string;
  takesBody?: true;
  /** For a step whose question is not just its arguments as written. */
  args?(written: Args, step: EvaluatedCall, context: Context): Args;
  /** Whether it waits, when it is stopped, for the end of the build that it began. */
  defersStop?(args: Args): boolean;
  endsWait(state: string, args: Args): boolean;
  /** Gives the step's value. */
  goOn(reply: QuestionReply, step: EvaluatedCall, context: Context, body: Body<Value>): Value | Promise<Value>;
}

const DOWNSTREAM_FAILURE = {
  causeClass: 'org.jenkinsci.plugins.workflow.support.steps.build.DownstreamFailureCause',
  reportAtEnd: true,
};

const build: FleetStep = {
  main: 'job',
  args: ({ job, wait = true, waitForStart = false, quietPeriod = null }, step) => {
    const parameters = listOf(step.named.get('parameters'))
      .map(asCall)
      .map((each) => ({
        name: each.text('name'),
        type: each.name.replace(/Param(eterValue)?$/, '').toLowerCase(),
        value: toJson(each.main('value')),
      }));
    return { job, parameters, wait, waitForStart, quietPeriod };
  },
  defersStop: ({ wait, waitForStart }) => Boolean(wait || waitForStart),
  endsWait: (state, { wait, waitForStart }) => (waitForStart ? state !== 'queued' : !wait || state === 'ended'),
  goOn({ value }, step) {
    const waited = step.named.get('wait') !== false && !step.flag('waitForStart');
    if (!waited && !step.flag('waitForStart')) return null;
    const { job, number, result = null } = value as { job: string; number: number; result?: Result | null };
    if (waited && result && result !== 'SUCCESS' && step.named.get('propagate') !== false) {
      const message = `${job} #${number} completed with status ${result} (propagate: false to ignore)`;
      throw new Interruption(message, result, 'script', DOWNSTREAM_FAILURE);
    }
    return new Map(Object.entries({ fullProjectName: job, number, result }));
  },
};

const lock: FleetStep = {
  main: 'resource',
  takesBody: true,
  endsWait: (state) => !state.startsWith('waiting'),
  async goOn({ state, value }, step, context, body) {
    if (!state.startsWith('granted')) return null;
    const { jenkins, run, thread } = context;
    const { env = {}, released } = (value ?? {}) as { env?: Environment; released?: string };
    const hold = thread.once(() => jenkins.activity.held(run.record.executionId, writtenArgs(step, lock), env));
    try {
      return await braces(withVariables(context, env), body);
    } finally {
      thread.once(() => jenkins.activity.released(hold));
      if (released) say(context, released);
    }
  },
};

const milestone: FleetStep = {
  main: 'ordinal',
  args({ ordinal: given, unsafe }, _, context) {
    const { run, inParallel } = context;
    if (inParallel && !unsafe) throw new ScriptError('Using a milestone step inside parallel is not allowed');
    const previous = run.lastMilestone;
    const ordinal = typeof given === 'number' ? given : (previous ?? -1) + 1;
    if (previous !== undefined && ordinal <= previous)
      throw new ScriptError(`Invalid ordinal ${ordinal}, as the previous one was ${previous}`);
    run.lastMilestone = ordinal;
    say(context, `Trying to pass milestone ${ordinal}`);
    return { ordinal };
  },
  endsWait: () => true,
  goOn: () => null,
};

const copyArtifacts: FleetStep = {
  main: 'projectName',
  args(written, { named }, context) {
    const call = named.has('selector') ? asCall(named.get('selector') ?? null) : null;
    const fields = [...(call?.named ?? []), ...(call?.args.map((value) => ['value', value] as const) ?? [])];
    const selector = call && { ...Object.fromEntries(fields.map(([name, it]) => [name, show(it)])), type: call.name };
    return { ...written, selector, workspace: directoryOf(context) };
  },
  endsWait: (state) => state === 'done',
  goOn: () => null,
};

const FLEET_STEPS = new Map(Object.entries({ build, copyArtifacts, lock, milestone }));

/** Returns nothing for any other step, and in a run that the hook didn't give its steps. */
export function fleetStep(step: EvaluatedCall, context: Context, body?: Body<Value>): Promise<Value> | undefined {
  const { jenkins, run, thread } = context;
  const kind = run.record.pipeline?.hasFleetSteps ? FLEET_STEPS.get(step.name) : undefined;
  if (!kind || Boolean(kind.takesBody) !== Boolean(body)) return undefined;
  const ask = () => {
    const written = writtenArgs(step, kind);
    const args = kind.args?.(written, step, context) ?? written;
    const endsWait = ({ state }: QuestionReply, stopped: boolean) =>
      stopped ? state === 'ended' || state === 'abandoned' : kind.endsWait(state, args);
    const question = { step: step.name, args, endsWait, defersStop: kind.defersStop?.(args) };
    return jenkins.questions.ask(run, thread, question, async (reply, stoppedBy) => {
      if (reply.fail) throw new ScriptError(reply.fail);
      if (stoppedBy) throw stoppedBy;
      return kind.goOn(reply, step, context, body ?? (() => Promise.resolve(null)));
    });
  };
  return body ? blockStep(context, step.name, ask) : startStep(context, step.name).then(ask);
}

function writtenArgs({ args: [main], named }: EvaluatedCall, kind: FleetStep): Args {
  return toJson(main === undefined ? named : new Map([[kind.main, main], ...named])) as Args;
}

function toJson(value: Value): unknown {
  if (value instanceof Closure || value instanceof Error) throw new Unsupported(`${show(value)} as an argument`);
  if (value instanceof EvaluatedCall) return toJson(value.named);
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, each]) => [key, toJson(each)]));
  return Array.isArray(value) ? value.map(toJson) : value;
}
