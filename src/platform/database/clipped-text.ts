import { clip } from '../text/words';

/** Of an explanation for people. A TEXT column holds four times as many characters of any kind. */
export const MAX_EXPLANATION_LENGTH = 4000;

/** Columns of these names explain something to people, often in the words of a controller, a cluster or a receiver. */
const PROSE_COLUMNS = new Set(
  `reason stopReason placement problem paused gone note refusal failure outage
   message mismatch lastError title detail clearTitle clearDetail`.split(/\s+/),
);

/** The value as the column stores it: an explanation is cut, as no write may fail for being told too much. */
export const storable = (column: string, value: unknown): unknown =>
  typeof value === 'string' && value.length > MAX_EXPLANATION_LENGTH && PROSE_COLUMNS.has(column)
    ? clip(value, MAX_EXPLANATION_LENGTH)
    : value;
