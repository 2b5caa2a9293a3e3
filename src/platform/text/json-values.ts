const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const BRACKET = 0x5b;
const BRACE = 0x7b;

/**
 * Parsing and checking JSON takes time by its values far more than by its bytes. Gives a function to call with each piece
 * of a text, which returns about how many values it has had so far.
 */
export function jsonValueCounter(): (piece: Buffer) => number {
  const state = { values: 0, inString: false, skip: 0 };
  return (piece) => {
    // The loop is several times as fast on local variables.
    let { values, inString, skip: index } = state;
    for (const { length } = piece; index < length; index++) {
      const byte = piece[index];
      if (byte === QUOTE) inString = !inString;
      else if (byte === BACKSLASH) index++;
      else if (!inString && (byte === COMMA || byte === BRACKET || byte === BRACE)) values++;
    }
    return Object.assign(state, { values, inString, skip: index - piece.length }).values;
  };
}
