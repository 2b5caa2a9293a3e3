type Operator = (left: boolean, right: boolean) => boolean;

/** From the loosest to the tightest. */
const OPERATORS: [string, Operator][] = [
  ['<->', (left, right) => left === right],
  ['->', (left, right) => !left || right],
  ['||', (left, right) => left || right],
  ['&&', (left, right) => left && right],
];

const TOKEN = /"[^"]*"|<->|->|\|\||&&|[!()]|(?:(?!->)[^\s!()&|<>"])+|\S/g;

/** Whether labels satisfy an expression. As in Jenkins, an expression that doesn't parse is the name of one label. */
export function matchesLabel(expression: string, labels: readonly string[]): boolean {
  const tokens = [...(expression.match(TOKEN) ?? [])];
  let valid = true;

  function binary(level: number): boolean {
    const operator = OPERATORS[level];
    if (!operator) return operand();
    let value = binary(level + 1);
    while (tokens[0] === operator[0]) {
      tokens.shift();
      value = operator[1](value, binary(level + 1));
    }
    return value;
  }

  function operand(): boolean {
    const token = tokens.shift() ?? '';
    if (token === '!') return !operand();
    if (token === '(') {
      const value = binary(0);
      if (tokens.shift() !== ')') valid = false;
      return value;
    }
    if (!/^(?!->)[^)&|<>]/.test(token)) valid = false;
    return labels.includes(token.replace(/^"(.*)"$/, '$1'));
  }

  if (tokens.length === 0) return true;
  const value = binary(0);
  return valid && tokens.length === 0 ? value : labels.includes(expression);
}
