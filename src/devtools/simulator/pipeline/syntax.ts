/* The syntax tree of a Pipeline script. */

export interface Call {
  kind: 'call';
  name: string;
  target?: Expression;
  args: Expression[];
  named: [string, Expression][];
  body?: Statement[];
}

export type Expression =
  | Call
  | { kind: 'literal'; value: string | number | boolean | null }
  | { kind: 'template'; parts: Expression[] }
  | { kind: 'list'; items: Expression[] }
  | { kind: 'map'; entries: [string, Expression][] }
  | { kind: 'closure'; body: Statement[] }
  | { kind: 'name'; name: string }
  | { kind: 'member'; target: Expression; key: Expression }
  | { kind: 'not'; operand: Expression }
  | { kind: 'binary'; operator: string; left: Expression; right: Expression }
  | { kind: 'choice'; condition: Expression; yes: Expression; no: Expression };

export type Statement =
  | Expression
  | { kind: 'assign'; target: Expression; value: Expression; declares?: boolean }
  | { kind: 'if'; condition: Expression; body: Statement[]; otherwise: Statement[] }
  | { kind: 'while'; condition: Expression; body: Statement[] }
  | { kind: 'for'; name: string; values: Expression; body: Statement[] }
  | { kind: 'try'; body: Statement[]; caught?: { name: string; body: Statement[] }; always: Statement[] }
  | { kind: 'return' | 'throw'; value: Expression };

export const literal = (value: string | number | boolean | null): Expression => ({ kind: 'literal', value });
