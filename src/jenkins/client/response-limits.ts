import { jsonValueCounter } from '../../platform/text/json-values';
import { JenkinsError } from '../jenkins-error';

export const MAX_RESPONSE_MB = 32;
/** A queue of 3,000 builds has about this many. */
export const MAX_JSON_VALUES = 200_000;

/** An answer that we can't take in, and that asking again will hardly change. `what` continues "an answer". */
export class UnusableResponseError extends JenkinsError {
  constructor(what: string) {
    super('garbled', `an answer ${what}`);
  }
}

export const overResponseLimit = (most: number, units: string): UnusableResponseError =>
  new UnusableResponseError(`over the limit of ${most.toLocaleString('en')} ${units}`);

/** Gives a function to call with each piece of a JSON text, which throws as soon as that has too many values. */
export function jsonValueLimit(): (piece: Buffer) => void {
  const count = jsonValueCounter();
  return (piece) => {
    if (count(piece) > MAX_JSON_VALUES) throw overResponseLimit(MAX_JSON_VALUES, 'JSON values');
  };
}

/** A field that is stored as a number. The default `most` is that of an INT column. */
export function requireWholeNumber(field: string, value: unknown, most = 2 ** 31 - 1): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= most) return value;
  throw new UnusableResponseError(`whose ${field} is no whole number up to ${most}`);
}

/** A field that names something, and so can't be cut to fit its column. */
export function requireShortText(field: string, value: unknown, most: number): string {
  if (typeof value === 'string' && value.length <= most) return value;
  throw new UnusableResponseError(`whose ${field} is no text of up to ${most} characters`);
}
