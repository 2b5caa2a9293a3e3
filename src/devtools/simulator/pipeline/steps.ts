import { posix } from 'node:path';
import { toBytes, toText } from '../bytes';
import { archive, noArtifactsMessage } from '../execution/artifacts';
import { expand } from '../execution/environment';
import { fetchInto, gitVariables, resolveRevision } from '../execution/git';
import { Interruption, Unsupported } from '../execution/run-thread';
import type { Checkout } from '../model/run';
import { timeSpan } from '../model/time-span';
import { runShell } from '../shell/shell';
import { durationOf, inParallel, inStage, onNode, withTimeout } from './blocks';
import {
  blockStep,
  type Body,
  braces,
  type Context,
  directoryOf,
  environmentIn,
  say,
  startStep,
  withVariables,
} from './context';
import { fleetStep } from './fleet-steps';
import { input } from './input';
import { setProperties } from './job-properties';
import { SYMBOLS } from './symbols';
import { asCall, Closure, EvaluatedCall, listOf, ScriptError, show, type Value } from './values';

/* The Pipeline steps that the simulator knows. */

type Step = (step: EvaluatedCall, context: Context) => Value | void | Promise<Value | void>;
type Block = (step: EvaluatedCall, context: Context, body: Body<Value>) => Promise<Value>;
type Invoke = (closure: Closure, context: Context) => Promise<Value>;

const PLUGINS = new Map(
  Object.entries({
    input: 'pipeline-input-step',
    stage: 'pipeline-stage-step',
    properties: 'workflow-multibranch',
    node: 'workflow-durable-task-step',
    sh: 'workflow-durable-task-step',
    git: 'git',
    timestamps: 'timestamper',
  }),
);

export function requirePlugin({ jenkins }: Context, step: string, plugin = PLUGINS.get(step)): void {
  if (plugin && !jenkins.plugins.active.has(plugin)) {
    throw new ScriptError(`java.lang.NoSuchMethodError: No such DSL method '${step}' found among steps`);
  }
}

export async function runStep(step: EvaluatedCall, context: Context, closure: Closure | undefined, invoke: Invoke) {
  const { name } = step;
  requirePlugin(context, name);
  if (SYMBOLS.includes(name)) return step;
  if (name === 'parallel') {
    const given = step.args[0] instanceof Map ? step.args[0] : step.named;
    const branches = [...given].flatMap(([branch, value]): [string, Body][] =>
      value instanceof Closure ? [[branch, (inner) => invoke(value, inner)]] : [],
    );
    return inParallel(context, branches, given.get('failFast') === true);
  }
  const body: Body<Value> | undefined = closure && ((inner) => invoke(closure, inner));
  const asked = fleetStep(step, context, body);
  if (asked) return asked;
  const block = BLOCKS.get(name);
  if (block && body) return block(step, context, body);
  const simple = STEPS.get(name);
  if (!simple || closure) throw new Unsupported(`the step ${name}`);
  await startStep(context, name === 'println' ? 'echo' : name);
  return (await simple(step, context)) ?? null;
}

const pathOf = (context: Context, path: Value) => posix.resolve(directoryOf(context), show(path));

const BLOCKS = new Map<string, Block>(
  Object.entries({
    node: (step, context, body) => onNode(context, show(step.main('label') ?? ''), body),
    stage: (step, context, body) => inStage(context, show(step.main('name')), body),
    timeout: (step, context, body) => withTimeout(context, step, body),
    script: (_, context, body) => blockStep(context, 'script', () => braces(context, body)),
    timestamps: (_, context, body) => blockStep(context, 'timestamps', () => braces(context, body)),
    dir: (step, context, body) =>
      blockStep(context, 'dir', () => {
        const directory = pathOf(context, step.main('path'));
        say(context, `Running in ${directory}`);
        return braces({ ...context, directory }, body);
      }),
    withEnv: (step, context, body) => {
      const pairs = listOf(step.main('overrides')).map((each) => show(each).split('='));
      const variables = Object.fromEntries(pairs.map(([name = '', ...value]) => [name, value.join('=')]));
      return blockStep(context, 'withEnv', () => braces(withVariables(context, variables), body));
    },
  } satisfies Record<string, Block>),
);

const STEPS = new Map<string, Step>(
  Object.entries({
    sh,
    input,
    checkout,
    echo: (step, context) => say(context, show(step.main('message'))),
    println: (step, context) => say(context, show(step.main('message'))),
    properties: (step, context) => setProperties(context, listOf(step.main('properties')).map(asCall)),
    pwd: (_, context) => directoryOf(context),
    error(step) {
      throw new ScriptError(show(step.main('message')));
    },
    unstable(step, context) {
      say(context, `WARNING: ${show(step.main('message'))}`);
      context.run.worsen('UNSTABLE');
    },
    sleep(step, context) {
      const { lifetime, settings } = context.jenkins;
      const ms = durationOf(step, 'SECONDS');
      say(context, `Sleeping for ${timeSpan(ms)}`);
      return context.thread.sleep(lifetime, ms / settings.speed);
    },
    writeFile(step, context) {
      const path = pathOf(context, step.main('file'));
      context.thread.once(() => context.jenkins.files.write(path, toBytes(step.text('text') ?? '')));
    },
    readFile(step, context) {
      const path = pathOf(context, step.main('file'));
      const content = context.thread.once(() => context.jenkins.files.read(path) ?? null);
      if (content === null) throw new ScriptError(`java.nio.file.NoSuchFileException: ${path}`);
      return toText(content);
    },
    fileExists(step, context) {
      const path = pathOf(context, step.main('file'));
      return context.thread.once(() => context.jenkins.files.read(path) !== undefined);
    },
    deleteDir(_, context) {
      const directory = directoryOf(context);
      context.thread.once(() => context.jenkins.files.remove(directory));
    },
    archiveArtifacts(step, context) {
      const { run, jenkins, thread } = context;
      const [directory, includes] = [directoryOf(context), show(step.main('artifacts'))];
      say(context, 'Archiving artifacts');
      const count = thread.once(() => {
        const archived = archive(run, jenkins.files, directory, includes, step.text('excludes'));
        run.save();
        return archived;
      });
      if (count === 0 && !step.flag('allowEmptyArchive')) throw new ScriptError(noArtifactsMessage(includes));
    },
    git: (step, context) =>
      checkOut(
        context,
        resolveRevision(context.jenkins.settings, show(step.main('url')), step.text('branch') ?? 'master'),
      ),
  } satisfies Record<string, Step>),
);

async function sh(step: EvaluatedCall, context: Context): Promise<Value> {
  const { jenkins, thread, run } = context;
  let output = '';
  try {
    const status = await runShell(show(step.main('script')), {
      jenkins,
      thread,
      environment: environmentIn(context),
      directory: directoryOf(context),
      print: (bytes) => run.print(bytes),
      capture: step.flag('returnStdout') ? (bytes) => void (output += bytes) : undefined,
    });
    if (step.flag('returnStatus')) return status;
    if (status !== 0) throw new ScriptError(`script returned exit code ${status}`);
    return step.flag('returnStdout') ? toText(output) : null;
  } catch (error) {
    if (error instanceof Interruption) {
      say(context, error.options.forced ? 'Terminating sh' : 'Sending interrupt signal to process\nTerminated');
    }
    throw error;
  }
}

function checkout(step: EvaluatedCall, context: Context): Promise<Value> {
  const scm = step.named.has('$class') ? asCall(step.named) : asCall(step.main('scm'));
  if (scm.name === 'scm') {
    const own = context.run.record.pipeline?.scm;
    if (own) return checkOut(context, own);
    throw new ScriptError('‘checkout scm’ is only available when using “Pipeline script from SCM”');
  }
  if (scm.name !== 'GitSCM' && scm.name !== 'scmGit') throw new Unsupported(`the SCM ${scm.name}`);
  const first = (list: string, key: string) =>
    expand(listOf(scm.named.get(list)).map(asCall)[0]?.text(key) ?? '', environmentIn(context));
  return checkOut(
    context,
    resolveRevision(context.jenkins.settings, first('userRemoteConfigs', 'url'), first('branches', 'name')),
  );
}

async function checkOut(context: Context, revision: Checkout): Promise<Value> {
  await fetchInto(context.jenkins, context.run, context.thread, directoryOf(context), revision);
  return new Map(Object.entries(gitVariables(revision)));
}
