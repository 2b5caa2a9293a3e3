import { Unsupported } from '../execution/run-thread';
import type { Statement } from './syntax';

/* The values of a Pipeline script, and Groovy's operators and methods on them. */

export type Value = string | number | boolean | null | Value[] | Map<string, Value> | Closure | EvaluatedCall | Error;

/** A failure that a script can catch. */
export class ScriptError extends Error {}

/** The variables of one scope of a script. */
export class Variables {
  private readonly own = new Map<string, Value>();

  constructor(private readonly outer?: Variables) {}

  get(name: string): Value | undefined {
    return this.own.has(name) ? this.own.get(name) : this.outer?.get(name);
  }

  declare(name: string, value: Value): void {
    this.own.set(name, value);
  }

  assign(name: string, value: Value): void {
    if (this.own.has(name) || !this.outer) this.declare(name, value);
    else this.outer.assign(name, value);
  }
}

/** A block of a script, with the variables that it sees. */
export class Closure {
  constructor(
    readonly body: Statement[],
    readonly variables: Variables,
  ) {}
}

/** A call with its arguments worked out: a step about to run, or a description such as `string(name: 'A')`. */
export class EvaluatedCall {
  constructor(
    readonly name: string,
    readonly args: Value[] = [],
    readonly named = new Map<string, Value>(),
  ) {}

  /** The main argument, which may be given with its name or without. */
  main(key: string): Value {
    return this.named.get(key) ?? this.args[0] ?? null;
  }

  text(key: string): string | undefined {
    const value = this.named.get(key) ?? null;
    return value === null ? undefined : show(value);
  }

  flag(key: string): boolean {
    return this.named.get(key) === true;
  }
}

export function show(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (value instanceof Map) return `[${[...value].map(([key, each]) => `${key}:${show(each)}`).join(', ') || ':'}]`;
  if (value instanceof Error) return `hudson.AbortException: ${value.message}`;
  if (value instanceof EvaluatedCall) return `@${value.name}`;
  return value instanceof Closure ? 'closure' : String(value);
}

export function truthy(value: Value): boolean {
  return Array.isArray(value) ? value.length > 0 : value instanceof Map ? value.size > 0 : Boolean(value);
}

export function listOf(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : value === null || value === undefined ? [] : [value];
}

/** Accepts both `name(key: value)` and `[$class: 'Name', key: value]`. */
export function asCall(value: Value): EvaluatedCall {
  if (value instanceof EvaluatedCall) return value;
  if (value instanceof Map) return new EvaluatedCall(show(value.get('$class') ?? ''), [], value);
  throw new Unsupported(`${show(value)} as a description`);
}

export function operate(operator: string, left: Value, right: Value): Value {
  if (operator === '==' || operator === '!=') {
    return (typeof left === typeof right && show(left) === show(right)) === (operator === '==');
  }
  if (operator === '+' && typeof left === 'string') return left + show(right);
  if (operator === '+' && Array.isArray(left)) return [...left, ...listOf(right)];
  if (typeof left !== 'number' || typeof right !== 'number') {
    throw new Unsupported(`${show(left)} ${operator} ${show(right)}`);
  }
  const arithmetic = { '+': left + right, '-': left - right, '*': left * right, '%': left % right };
  const comparisons = { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right };
  return new Map<string, Value>(Object.entries({ ...arithmetic, ...comparisons })).get(operator) ?? null;
}

export function callMethod(target: Value, name: string, argument: Value): Value {
  if (name === 'toString') return show(target);
  if (target instanceof Error && name === 'getMessage') return target.message;
  if (Array.isArray(target) && name === 'size') return target.length;
  if (Array.isArray(target) && name === 'join') return target.map(show).join(show(argument));
  if (typeof target === 'string') {
    if (name === 'trim') return target.trim();
    if (name === 'toInteger') return Number(target);
    if (name === 'toBoolean') return ['true', 'y', '1'].includes(target.trim().toLowerCase());
    if (name === 'toUpperCase') return target.toUpperCase();
    if (name === 'toLowerCase') return target.toLowerCase();
    if (name === 'size' || name === 'length') return target.length;
    if (name === 'contains') return target.includes(show(argument));
    if (name === 'startsWith') return target.startsWith(show(argument));
  }
  throw new Unsupported(`the method ${name} of ${show(target)}`);
}
