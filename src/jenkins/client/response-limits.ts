import { jsonValueCounter } from '../../platform/text/json-values';
import { JenkinsError } from '../jenkins-error';

/*
 * Limits on the size and the fields of a controller's responses, so that none can exhaust memory or overflow a column.
 */

export const MAX_RESPONSE_MB = 32;
/** A Jenkins queue of 3,000 builds has about this many values. */
export const MAX_JSON_VALUES = 200_000;

/** A response that is too large or has invalid fields, so that a retry will hardly help. `what` follows "an answer". */
export class UnusableResponseError extends JenkinsError {
  constructor(what: string) {
    super('garbled', `an answer ${what}`);
  }
}

export const overResponseLimit = (most: number, units: string): UnusableResponseError =>
  new UnusableResponseError(`over the limit of ${most.toLocaleString('en')} ${units}`);

/** Returns a check to call with each piece of a JSON text. The check throws as soon as the text has too many values. */
export function jsonValueLimit(): (piece: Buffer) => void {
  const count = jsonValueCounter();
  return (piece) => {
    if (count(piece) > MAX_JSON_VALUES) throw overResponseLimit(MAX_JSON_VALUES, 'JSON values');
  };
}

/** Checks a response field that is stored as a number. The default `most` is the largest value of an INT column. */
export function requireWholeNumber(field: string, value: unknown, most = 2 ** 31 - 1): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= most) return value;
  throw new UnusableResponseError(`whose ${field} is no whole number up to ${most}`);
}

/** Checks a response field that holds a name, which can't be cut to fit its column. */
export function requireShortText(field: string, value: unknown, most: number): string {
  if (typeof value === 'string' && value.length <= most) return value;
  throw new UnusableResponseError(`whose ${field} is no text of up to ${most} characters`);
}
