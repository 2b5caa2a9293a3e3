const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

/**
 * Parsing and checking JSON takes time by its values far more than by its bytes. Gives a function to call with each piece
 * of a text, which returns about how many values it has had so far.
 */
export function jsonValueCounter(): (piece: Buffer) => number {
  let [values, inString, escaped] = [0, false, false];
  return (piece) => {
    for (let index = 0; index < piece.length; index++) {
      const byte = piece[index];
      if (escaped) escaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) escaped = byte === BACKSLASH;
      else if (byte === COMMA || byte === BRACKET || byte === BRACE) values++;
    }
    return values;
  };
}
