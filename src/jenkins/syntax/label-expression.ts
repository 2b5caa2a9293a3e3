import { InvalidInput } from '../../platform/text/invalid-input';

/* Parses and evaluates Jenkins' label expressions, such as `docker && !arm`. */

export type LabelExpression =
  | { op: 'label'; label: string }
  | { op: 'not'; operand: LabelExpression }
  | { op: 'and' | 'or'; operands: LabelExpression[] };

export const MAX_LABEL_LENGTH = 2000;
const MAX_DEPTH = 32;
/** An operator, a quoted label, or a bare one. A `-` belongs to a label unless it begins `->`. */
const TOKEN = /\s*(?:(<->|->|\|\||&&|[!()])|"((?:[^"\\]|\\.)*)"|((?:[^\s&|!<>()"'-]|-(?!>))+)|(\S))/gy;

type Token = { operator: string; label?: undefined } | { operator?: undefined; label: string };

function tokenize(text: string): Token[] {
  return Array.from(text.matchAll(TOKEN), ([, operator, quoted, bare, stray]) => {
    if (stray) {
      const advice = '&|'.includes(stray) ? `write ${stray}${stray}` : 'put a label that holds it in double quotes';
      throw new InvalidInput(`has a stray ${stray}; ${advice}`);
    }
    return operator ? { operator } : { label: bare ?? (quoted ?? '').replace(/\\(.)/g, '$1') };
  });
}

const not = (operand: LabelExpression): LabelExpression => ({ op: 'not', operand });

/** Reads Jenkins' grammar. From the loosest binding to the tightest: `<->`, `->`, `||`, `&&`, `!`. */
export function parseLabelExpression(text: string): LabelExpression {
  const tokens = tokenize(text);
  let next = 0;
  const take = (operator: string) => tokens[next]?.operator === operator && ++next > 0;
  const unexpected = (wanted: string) => {
    const token = tokens[next];
    return new InvalidInput(`${token ? `has "${token.operator ?? token.label}"` : 'ends'} where ${wanted} should be`);
  };

  const operand = (depth: number): LabelExpression => {
    if (depth > MAX_DEPTH) throw new InvalidInput(`is nested deeper than the limit of ${MAX_DEPTH} levels`);
    if (take('!')) return not(operand(depth + 1));
    if (take('(')) {
      const inner = equivalence(depth + 1);
      if (!take(')')) throw unexpected('")"');
      return inner;
    }
    const label = tokens[next]?.label;
    if (!label) throw unexpected('a label');
    next++;
    return { op: 'label', label };
  };
  const chain = (op: 'and' | 'or', operator: string, item: () => LabelExpression): LabelExpression => {
    const first = item();
    const operands = [first];
    while (take(operator)) operands.push(item());
    return operands.length > 1 ? { op, operands } : first;
  };
  const disjunction = (depth: number) => chain('or', '||', () => chain('and', '&&', () => operand(depth)));
  const implication = (depth: number): LabelExpression => {
    const left = disjunction(depth);
    return take('->') ? { op: 'or', operands: [not(left), disjunction(depth)] } : left;
  };
  const equivalence = (depth: number): LabelExpression => {
    const left = implication(depth);
    if (!take('<->')) return left;
    const operands = [left, implication(depth)];
    return { op: 'or', operands: [{ op: 'and', operands }, not({ op: 'or', operands })] };
  };

  const expression = equivalence(0);
  if (next < tokens.length) throw unexpected('&& or ||');
  return expression;
}

/** A text that Jenkins is given as a label, as an expression. Jenkins takes what it can't parse as one label. */
export function asLabelExpression(text: string): string {
  try {
    parseLabelExpression(text);
    return text;
  } catch {
    return JSON.stringify(text);
  }
}

export interface LabelAlgebra<T> {
  label(label: string): T;
  not(operand: T): T;
  and(operands: T[]): T;
  or(operands: T[]): T;
}

/**
 * Evaluates an expression with `algebra`. Each part is evaluated once: `<->` uses both of its sides twice, which would
 * double the cost at every level.
 */
export function foldLabels<T>(expression: LabelExpression, algebra: LabelAlgebra<T>): T {
  const known = new Map<LabelExpression, T>();
  const fold = (part: LabelExpression): T => {
    if (!known.has(part)) {
      if (part.op === 'label') known.set(part, algebra.label(part.label));
      else
        known.set(
          part,
          part.op === 'not' ? algebra.not(fold(part.operand)) : algebra[part.op](part.operands.map(fold)),
        );
    }
    return known.get(part) as T;
  };
  return fold(expression);
}

export const matchesLabels = (expression: LabelExpression, labels: readonly string[]): boolean =>
  foldLabels<boolean>(expression, {
    label: (label) => labels.includes(label),
    not: (operand) => !operand,
    and: (operands) => operands.every(Boolean),
    or: (operands) => operands.some(Boolean),
  });

/** Every controller builds on its own node, which goes by either name. */
export const BUILT_IN_LABELS = ['built-in', 'master'];
