import { Scanner } from './scanner';
import { type Call, type Expression, literal, type Statement } from './syntax';

const NAME = /[A-Za-z_]\w*/y;
const KEY = /(?:([\w$]+)|'([^'\n]*)'|"([^"$\n]*)")[ \t]*:/y;
const CONSTANTS = new Map(Object.entries({ true: true, false: false, null: null }));
const ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r', '\n': '' }));

/** From the loosest to the tightest. */
const OPERATORS = [/\|\|/y, /&&/y, /[=!]=(?!~)/y, /[<>]=?(?![<>])/y, /[+-](?![+=-])/y, /[*%]/y];

/** Parses the part of Groovy that simple Jenkinsfiles use. */
export function parseScript(script: string): Statement[] {
  const scanner = new Scanner(script.replace(/^#!.*/, ''));
  const statements = new Parser(scanner).statements();
  scanner.expect(/$/y);
  return statements;
}

/** A recursive-descent parser for Groovy statements and expressions. */
class Parser {
  constructor(private readonly scanner: Scanner) {}

  statements(): Statement[] {
    const { scanner } = this;
    const statements: Statement[] = [];
    for (;;) {
      while (scanner.take(/[\n;]/y));
      if (scanner.sees(/\}|$/y)) return statements;
      statements.push(this.statement());
      if (!scanner.sees(/[\n;}]|$/y)) scanner.fail();
    }
  }

  private statement(): Statement {
    const { scanner } = this;
    switch (scanner.take(/(?:if|while|for|try|return|throw)\b/y)?.[0]) {
      case 'if': {
        const [condition, body] = [this.parenthesized(), this.block()];
        return { kind: 'if', condition, body, otherwise: scanner.takeAhead(/else\b/y) ? this.block() : [] };
      }
      case 'while':
        return { kind: 'while', condition: this.parenthesized(), body: this.block() };
      case 'for': {
        const [, name = ''] = scanner.expect(/\(\s*(?:\w+\s+)?(\w+)\s+in\b/y);
        const values = this.expression();
        scanner.expect(/\)/y);
        return { kind: 'for', name, values, body: this.block() };
      }
      case 'try': {
        const body = this.block();
        const name = scanner.takeAhead(/catch\s*\((?:[\w.]+\s+)?(\w+)\)/y)?.[1];
        const caught = name === undefined ? undefined : { name, body: this.block() };
        return { kind: 'try', body, caught, always: scanner.takeAhead(/finally\b/y) ? this.block() : [] };
      }
      case 'return':
        return { kind: 'return', value: scanner.sees(/[\n;}]|$/y) ? literal(null) : this.command() };
      case 'throw':
        return { kind: 'throw', value: this.expression() };
      default:
        return this.assignmentOrCommand();
    }
  }

  private assignmentOrCommand(): Statement {
    const { scanner } = this;
    const name = scanner.take(/(?:def|int|boolean|String)[ \t]+(\w+)/y)?.[1];
    if (name) {
      const value = scanner.take(/=/y) ? this.command() : literal(null);
      return { kind: 'assign', target: { kind: 'name', name }, value, declares: true };
    }
    const target = this.command();
    if (scanner.take(/=/y)) return { kind: 'assign', target, value: this.command() };
    const step = scanner.take(/\+\+|--|[+-]=/y)?.[0];
    if (!step) return target;
    const right = step.endsWith('=') ? this.expression() : literal(1);
    return { kind: 'assign', target, value: { kind: 'binary', operator: step.charAt(0), left: target, right } };
  }

  /** An expression, or a call without parentheses such as `echo 'hi'`. */
  private command(): Expression {
    const { scanner } = this;
    scanner.skipLines();
    const name = scanner.take(/([A-Za-z_]\w*)[ \t]+(?=['"\w[])/y)?.[1];
    return name ? { kind: 'call', name, ...this.arguments() } : this.expression();
  }

  private block(): Statement[] {
    if (!this.scanner.takeAhead(/\{/y)) return [this.statement()];
    const statements = this.statements();
    this.scanner.expect(/\}/y);
    return statements;
  }

  private parenthesized(): Expression {
    this.scanner.expect(/\(/y);
    const inner = this.expression();
    this.scanner.expect(/\)/y);
    return inner;
  }

  private arguments(end?: RegExp): Pick<Call, 'args' | 'named'> {
    const { scanner } = this;
    const found: Pick<Call, 'args' | 'named'> = { args: [], named: [] };
    do {
      if (end && scanner.takeAhead(end)) return found;
      const key = scanner.takeAhead(KEY);
      if (key) found.named.push([key[1] ?? key[2] ?? key[3] ?? '', this.expression()]);
      else found.args.push(this.expression());
    } while (scanner.takeAhead(/,/y));
    if (end) scanner.expect(end);
    return found;
  }

  private expression(): Expression {
    const { scanner } = this;
    const condition = this.binary(0);
    if (scanner.take(/\?:/y)) return { kind: 'binary', operator: '?:', left: condition, right: this.expression() };
    if (!scanner.take(/\?/y)) return condition;
    const yes = this.expression();
    scanner.expect(/:/y);
    return { kind: 'choice', condition, yes, no: this.expression() };
  }

  private binary(level: number): Expression {
    const pattern = OPERATORS[level];
    if (!pattern) return this.unary();
    let left = this.binary(level + 1);
    for (let match; (match = this.scanner.take(pattern));) {
      left = { kind: 'binary', operator: match[0], left, right: this.binary(level + 1) };
    }
    return left;
  }

  private unary(): Expression {
    const { scanner } = this;
    if (scanner.takeAhead(/!/y)) return { kind: 'not', operand: this.unary() };
    let target = this.primary();
    for (;;) {
      const name = scanner.raw(/\??\.([A-Za-z_]\w*)/y)?.[1];
      if (name) target = this.call(name, target) ?? { kind: 'member', target, key: literal(name) };
      else if (scanner.raw(/\[/y)) {
        target = { kind: 'member', target, key: this.expression() };
        scanner.expect(/\]/y);
      } else return target;
    }
  }

  private call(name: string, target?: Expression): Call | undefined {
    const { scanner } = this;
    if (!scanner.sees(/[({]/y)) return undefined;
    const given = scanner.take(/\(/y) ? this.arguments(/\)/y) : { args: [], named: [] };
    return { kind: 'call', name, target, ...given, body: scanner.sees(/\{/y) ? this.block() : undefined };
  }

  private primary(): Expression {
    const { scanner } = this;
    scanner.skipLines();
    if (scanner.sees(/\(/y)) return this.parenthesized();
    if (scanner.sees(/\{/y)) return { kind: 'closure', body: this.block() };
    if (scanner.take(/\[\s*:\s*\]/y)) return { kind: 'map', entries: [] };
    if (scanner.take(/\[/y)) {
      const { args, named } = this.arguments(/\]/y);
      return named.length > 0 ? { kind: 'map', entries: named } : { kind: 'list', items: args };
    }
    const quote = scanner.take(/'''|"""|'|"/y)?.[0];
    if (quote) return this.string(quote);
    const number = scanner.take(/-?\d+(\.\d+)?/y)?.[0];
    if (number) return literal(Number(number));
    const [name] = scanner.expect(NAME);
    const constant = CONSTANTS.get(name);
    return constant === undefined ? (this.call(name) ?? { kind: 'name', name }) : literal(constant);
  }

  private string(quote: string): Expression {
    const { scanner } = this;
    const end = new RegExp(quote, 'y');
    const parts: Expression[] = [];
    while (!scanner.raw(end)) {
      const [, unicode, escaped] = scanner.raw(/\\(?:u([\da-fA-F]{4})|([nrt\n\\'"$]))/y) ?? [];
      if (unicode) parts.push(literal(String.fromCharCode(parseInt(unicode, 16))));
      else if (escaped) parts.push(literal(ESCAPES.get(escaped) ?? escaped));
      else if (quote.startsWith('"') && scanner.raw(/\$/y)) parts.push(this.interpolation());
      else {
        const text = scanner.raw(quote.length === 3 ? /[^\\$'"]+|[$'"]/y : /[^\\$'"\n]+|[$'"]/y);
        parts.push(literal((text ?? scanner.fail())[0]));
      }
    }
    return { kind: 'template', parts };
  }

  private interpolation(): Expression {
    const { scanner } = this;
    if (scanner.raw(/\{/y)) {
      const inner = this.expression();
      scanner.expect(/\}/y);
      return inner;
    }
    const [name = '', ...keys] = (scanner.raw(/[A-Za-z_]\w*(\.[A-Za-z_]\w*)*/y) ?? scanner.fail())[0].split('.');
    const start: Expression = { kind: 'name', name };
    return keys.reduce<Expression>((target, key) => ({ kind: 'member', target, key: literal(key) }), start);
  }
}
