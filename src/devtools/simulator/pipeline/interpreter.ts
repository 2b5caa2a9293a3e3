import { defaultValues } from '../config/parameters';
import { lookUp } from '../execution/environment';
import { Unsupported } from '../execution/run-thread';
import { RESULTS } from '../model/run';
import { type Context, environmentIn } from './context';
import { runStep } from './steps';
import type { Call, Expression, Statement } from './syntax';
import {
  callMethod,
  Closure,
  EvaluatedCall,
  listOf,
  operate,
  ScriptError,
  show,
  truthy,
  type Value,
  Variables,
} from './values';

/* Evaluates the statements and expressions of a Pipeline script. */

/** Unwinds a body at a `return` statement. */
class Return extends Error {
  constructor(readonly value: Value) {
    super();
  }
}

/** Runs a script or the body of a closure, and returns its last value. */
export async function runBody(statements: Statement[], context: Context): Promise<Value> {
  try {
    return await block(statements, context);
  } catch (error) {
    if (error instanceof Return) return error.value;
    throw error;
  }
}

async function block(statements: Statement[], outer: Context, bound: Record<string, Value> = {}): Promise<Value> {
  const context = { ...outer, variables: new Variables(outer.variables) };
  for (const [name, value] of Object.entries(bound)) context.variables.declare(name, value);
  let last: Value = null;
  for (const statement of statements) last = await execute(statement, context);
  return last;
}

async function execute(statement: Statement, context: Context): Promise<Value> {
  switch (statement.kind) {
    case 'assign':
      await assign(statement, await evaluate(statement.value, context), context);
      return null;
    case 'if':
      return block(
        truthy(await evaluate(statement.condition, context)) ? statement.body : statement.otherwise,
        context,
      );
    case 'while':
      while (truthy(await evaluate(statement.condition, context))) {
        await block(statement.body, context);
        // An endless loop must not freeze the other controllers in this process.
        await context.thread.sleep(context.jenkins.lifetime, 1);
      }
      return null;
    case 'for':
      for (const value of listOf(await evaluate(statement.values, context))) {
        await block(statement.body, context, { [statement.name]: value });
      }
      return null;
    case 'try':
      try {
        return await block(statement.body, context);
      } catch (error) {
        const { caught } = statement;
        if (!caught || !(error instanceof Error) || error instanceof Unsupported || error instanceof Return)
          throw error;
        return await block(caught.body, context, { [caught.name]: error });
      } finally {
        await block(statement.always, context);
      }
    case 'return':
      throw new Return(await evaluate(statement.value, context));
    case 'throw': {
      const value = await evaluate(statement.value, context);
      throw value instanceof Error ? value : new Unsupported(`throw ${show(value)}`);
    }
    default:
      return evaluate(statement, context);
  }
}

async function assign({ target, declares }: Statement & { kind: 'assign' }, value: Value, context: Context) {
  const { variables, run, thread } = context;
  if (target.kind === 'name') return variables[declares ? 'declare' : 'assign'](target.name, value);
  if (target.kind !== 'member') throw new Unsupported('the left side of an assignment');
  const key = show(await evaluate(target.key, context));
  const global = target.target.kind === 'name' ? target.target.name : undefined;
  const result = RESULTS.find((each) => each === value);
  if (global === 'env') context.assigned[key] = show(value);
  else if (global === 'currentBuild' && key === 'result' && result) run.worsen(result);
  else if (global === 'currentBuild' && key === 'description')
    thread.once(() => (run.record.description = show(value)));
  else {
    const map = global === 'currentBuild' ? null : await evaluate(target.target, context);
    if (!(map instanceof Map)) throw new Unsupported(`an assignment to ${global ?? ''}.${key}`);
    map.set(key, value);
  }
}

export async function evaluate(expression: Expression, context: Context): Promise<Value> {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'template':
      return (await evaluateAll(expression.parts, context)).map(show).join('');
    case 'list':
      return evaluateAll(expression.items, context);
    case 'map':
      return evaluateEntries(expression.entries, context);
    case 'closure':
      return new Closure(expression.body, context.variables);
    case 'name':
      return variable(expression.name, context);
    case 'member':
      return member(expression.target, show(await evaluate(expression.key, context)), context);
    case 'not':
      return !truthy(await evaluate(expression.operand, context));
    case 'choice':
      return evaluate(truthy(await evaluate(expression.condition, context)) ? expression.yes : expression.no, context);
    case 'binary': {
      const left = await evaluate(expression.left, context);
      const right = () => evaluate(expression.right, context);
      if (expression.operator === '?:') return truthy(left) ? left : right();
      if (expression.operator === '||') return truthy(left) || truthy(await right());
      if (expression.operator === '&&') return truthy(left) && truthy(await right());
      return operate(expression.operator, left, await right());
    }
    case 'call':
      return call(expression, context);
  }
}

export async function evaluateCall({ name, args, named }: Call, context: Context): Promise<EvaluatedCall> {
  return new EvaluatedCall(name, await evaluateAll(args, context), await evaluateEntries(named, context));
}

async function call(expression: Call, context: Context): Promise<Value> {
  const { name, target, body } = expression;
  const receiver = target && (await evaluate(target, context));
  const step = await evaluateCall(expression, context);
  if (receiver !== undefined) return callMethod(receiver, name, step.args[0] ?? null);
  const invoke = (closure: Closure, inner: Context) =>
    runBody(closure.body, { ...inner, variables: closure.variables });
  return runStep(step, context, body && new Closure(body, context.variables), invoke);
}

async function evaluateAll(expressions: Expression[], context: Context): Promise<Value[]> {
  const values: Value[] = [];
  for (const expression of expressions) values.push(await evaluate(expression, context));
  return values;
}

async function evaluateEntries(entries: [string, Expression][], context: Context): Promise<Map<string, Value>> {
  const map = new Map<string, Value>();
  for (const [key, expression] of entries) map.set(key, await evaluate(expression, context));
  return map;
}

function dottedName(expression: Expression): string {
  if (expression.kind === 'member' && expression.key.kind === 'literal')
    return `${dottedName(expression.target)}.${String(expression.key.value)}`;
  return expression.kind === 'name' ? expression.name : '';
}

async function member(target: Expression, key: string, context: Context): Promise<Value> {
  if (target.kind === 'name' && target.name === 'env') return lookUp(environmentIn(context), key) ?? null;
  if (dottedName(target) === 'hudson.model.Result') return key;
  const owner = await evaluate(target, context);
  if (owner instanceof Error && key === 'message') return owner.message;
  if (Array.isArray(owner)) return owner[Number(key)] ?? null;
  if (owner instanceof Map && (owner.has(key) || target.kind !== 'name' || target.name !== 'currentBuild')) {
    return owner.get(key) ?? null;
  }
  throw new Unsupported(`the property ${key}`);
}

function variable(name: string, context: Context): Value {
  const { run, thread } = context;
  const local = context.variables.get(name);
  if (local !== undefined) return local;
  if (name === 'scm') return new EvaluatedCall('scm');
  if (name === 'params') {
    // A parameter that the run lacks has the default that its job declares at this moment.
    const defaults = thread.once(() => defaultValues(run.job.parameterDefinitions) ?? []);
    return new Map([...defaults, ...(run.record.parameters ?? [])].map((each) => [each.name, each.value]));
  }
  if (name === 'currentBuild') {
    const { number } = run;
    const result = thread.once(() => run.record.result);
    const fields = { number, displayName: `#${number}`, result, currentResult: result ?? 'SUCCESS' };
    return new Map(Object.entries(fields));
  }
  const value = lookUp(environmentIn(context), name);
  if (value === undefined) throw new ScriptError(`groovy.lang.MissingPropertyException: No such property: ${name}`);
  return value;
}
