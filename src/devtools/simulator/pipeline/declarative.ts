import { gitVariables } from '../execution/git';
import { Interruption, Unsupported } from '../execution/run-thread';
import type { Result } from '../model/run';
import { inParallel, inStage, onNode, withTimeout } from './blocks';
import { blockStep, type Body, braces, type Context, environmentIn, say, withVariables } from './context';
import { evaluate, evaluateCall, runBody } from './interpreter';
import { mergeDeclared } from './job-properties';
import { requirePlugin } from './steps';
import { PROPERTY_SYMBOLS } from './symbols';
import type { Call, Statement } from './syntax';
import { type EvaluatedCall, ScriptError, show, truthy } from './values';

/* Runs a Declarative `pipeline { }` block. */

const COMMON_SECTIONS = ['agent', 'environment', 'options', 'stages', 'post'];
const PIPELINE_SECTIONS = [...COMMON_SECTIONS, 'parameters', 'triggers'];
const STAGE_SECTIONS = [...COMMON_SECTIONS, 'when', 'steps', 'parallel', 'failFast'];
const OPTIONS = [...PROPERTY_SYMBOLS, 'timeout', 'timestamps', 'skipDefaultCheckout'];

/** In the order in which they run. */
const POST_CONDITIONS: Record<string, (result: Result) => boolean> = {
  always: () => true,
  aborted: (result) => result === 'ABORTED',
  failure: (result) => result === 'FAILURE',
  success: (result) => result === 'SUCCESS',
  unstable: (result) => result === 'UNSTABLE',
  unsuccessful: (result) => result !== 'SUCCESS',
  cleanup: () => true,
};

const CHECKOUT_SCM: Statement = { kind: 'call', name: 'checkout', args: [{ kind: 'name', name: 'scm' }], named: [] };

type Sections = Map<string, Call>;

export const isDeclarative = (statement: Statement): statement is Call =>
  statement.kind === 'call' && statement.name === 'pipeline';

export async function runDeclarative(pipeline: Call, context: Context): Promise<void> {
  requirePlugin(context, 'pipeline', 'pipeline-model-definition');
  const sections = sectionsOf(pipeline, PIPELINE_SECTIONS);
  for (const trigger of callsIn(sections.get('triggers'))) checkThreshold(trigger);
  const options = await optionsOf(sections, context);
  mergeDeclared(context, {
    options: options.filter(({ name }) => PROPERTY_SYMBOLS.includes(name)),
    parameters: await evaluateCalls(sections.get('parameters'), context),
    triggers: await evaluateCalls(sections.get('triggers'), context),
  });
  const skip = options.some((option) => option.name === 'skipDefaultCheckout' && option.main('skip') !== false);
  await new Stages(!skip).runSections(sections, context, true);
}

/** A scripted Pipeline may give a result as a string, but a Declarative one doesn't compile. */
function checkThreshold({ named }: Call): void {
  if (named.some(([name, value]) => name === 'threshold' && value.kind === 'literal'))
    throw new ScriptError('Expecting "class hudson.model.Result" for parameter "threshold"');
}

/** Runs the sections of a Declarative Pipeline and of its stages. */
class Stages {
  constructor(private readonly checksOut: boolean) {}

  async runSections(sections: Sections, outer: Context, top: boolean): Promise<void> {
    const timeout = (await optionsOf(sections, outer)).find(({ name }) => name === 'timeout');
    const content: Body = (context) => this.runContent(sections, context);
    const limited: Body = (context) => (timeout ? withTimeout(context, timeout, content) : content(context));
    await this.onAgent(sections.get('agent'), outer, top, (onAgent) =>
      withEnvironment(sections.get('environment'), onAgent, (context) =>
        withPost(sections.get('post'), context, top, limited),
      ),
    );
  }

  private async runContent(sections: Sections, context: Context): Promise<void> {
    await runBody(sections.get('steps')?.body ?? [], context);
    const branches: [string, Body][] = [];
    for (const stage of callsIn(sections.get('parallel'))) {
      branches.push([await nameOf(stage, context), (inner) => this.runStage(stage, inner)]);
    }
    if (branches.length > 0) await inParallel(context, branches, sections.has('failFast'));

    const errors: unknown[] = [];
    for (const stage of callsIn(sections.get('stages'))) {
      await this.runStage(stage, context, errors.length > 0).catch((error: unknown) => errors.push(error));
    }
    if (errors.length > 0) throw errors[0];
  }

  private async runStage(stage: Call, outer: Context, afterFailure = false): Promise<void> {
    const name = await nameOf(stage, outer);
    const sections = sectionsOf(stage, STAGE_SECTIONS);
    await inStage(outer, name, async (context) => {
      if (afterFailure) say(context, `Stage "${name}" skipped due to earlier failure(s)`);
      else if ((await conditions(sections.get('when'), context)).every(Boolean)) {
        await this.runSections(sections, context, false);
      } else say(context, `Stage "${name}" skipped due to when conditional`);
    });
  }

  private async onAgent(agent: Call | undefined, outer: Context, top: boolean, body: Body): Promise<unknown> {
    const label = agent && (await labelOf(agent, outer));
    if (label === undefined) return body(outer);
    return onNode(outer, label, async (context) => {
      const scm = context.run.record.pipeline?.scm;
      if (!scm || !this.checksOut) return body(context);
      const checkOut: Body = (inner) => runBody([CHECKOUT_SCM], inner);
      await (top ? inStage(context, 'Declarative: Checkout SCM', checkOut) : checkOut(context));
      return blockStep(context, 'withEnv', () => braces(withVariables(context, gitVariables(scm)), body));
    });
  }
}

/** Nothing for `agent none`. */
async function labelOf(agent: Call, context: Context): Promise<string | undefined> {
  const [word] = agent.args;
  if (word?.kind === 'name' && word.name === 'none') return undefined;
  if (word?.kind === 'name' && word.name === 'any') return '';
  const [inner] = callsIn(agent);
  if (inner?.name === 'node' && inner.body) return labelOf(inner, context);
  if (inner?.name === 'label' || inner?.name === 'node') return nameOf(inner, context);
  throw new Unsupported(`the agent ${inner?.name ?? ''}`);
}

async function withEnvironment(section: Call | undefined, outer: Context, body: Body): Promise<unknown> {
  if (!section) return body(outer);
  let context = outer;
  for (const statement of section.body ?? []) {
    if (statement.kind !== 'assign' || statement.target.kind !== 'name') throw new Unsupported('this environment');
    context = withVariables(context, { [statement.target.name]: show(await evaluate(statement.value, context)) });
  }
  return blockStep(context, 'withEnv', () => braces(context, body));
}

async function withPost(section: Call | undefined, outer: Context, top: boolean, body: Body): Promise<void> {
  const blocks = sectionsOf(section, Object.keys(POST_CONDITIONS));
  const post = async (result: Result) => {
    const due = Object.entries(POST_CONDITIONS).flatMap(
      ([name, applies]) => (applies(result) && blocks.get(name)) || [],
    );
    const runAll: Body = async (context) => {
      for (const block of due) await runBody(block.body ?? [], context);
    };
    if (due.length > 0) await (top ? inStage(outer, 'Declarative: Post Actions', runAll) : runAll(outer));
  };
  try {
    await body(outer);
  } catch (error) {
    const result = error instanceof Interruption ? error.result : 'FAILURE';
    if (top) outer.run.worsen(result);
    await post(result);
    throw error;
  }
  await post(outer.thread.once(() => outer.run.record.result ?? 'SUCCESS'));
}

async function conditions(section: Call | undefined, context: Context): Promise<boolean[]> {
  const met: boolean[] = [];
  for (const condition of callsIn(section)) {
    const { name, body = [] } = condition;
    if (name === 'expression') met.push(truthy(await runBody(body, context)));
    else if (name === 'not') met.push(!(await conditions(condition, context)).every(Boolean));
    else if (name === 'allOf') met.push((await conditions(condition, context)).every(Boolean));
    else if (name === 'anyOf') met.push((await conditions(condition, context)).some(Boolean));
    else if (name === 'environment') {
      const wanted = await evaluateCall(condition, context);
      met.push(environmentIn(context)[wanted.text('name') ?? ''] === wanted.text('value'));
    } else throw new Unsupported(`the condition ${name}`);
  }
  return met;
}

async function optionsOf(sections: Sections, context: Context): Promise<EvaluatedCall[]> {
  const options = await evaluateCalls(sections.get('options'), context);
  for (const { name } of options) {
    if (!OPTIONS.includes(name)) throw new Unsupported(`the option ${name}`);
    requirePlugin(context, name);
  }
  return options;
}

async function evaluateCalls(section: Call | undefined, context: Context): Promise<EvaluatedCall[]> {
  const found: EvaluatedCall[] = [];
  for (const call of callsIn(section)) found.push(await evaluateCall(call, context));
  return found;
}

const nameOf = async (call: Call, context: Context) => show((await evaluateCall(call, context)).main('name'));

function callsIn(section: Call | undefined): Call[] {
  return (section?.body ?? []).map((statement) => {
    if (statement.kind !== 'call') throw new Unsupported(`a statement directly inside ${section?.name}`);
    return statement;
  });
}

function sectionsOf(parent: Call | undefined, known: string[]): Sections {
  const calls = callsIn(parent);
  const unknown = calls.find(({ name }) => !known.includes(name));
  if (unknown) throw new Unsupported(`${unknown.name} inside ${parent?.name}`);
  return new Map(calls.map((call) => [call.name, call]));
}
