import type { ValueTransformer } from 'typeorm';
import { clip } from '../text/words';

/** A TEXT column holds four times as many characters of any kind. */
export const MAX_EXPLANATION_LENGTH = 4000;

/**
 * For a column that explains something to people, often in the words of a controller, a cluster or a receiver. Text that is
 * too long is cut, so that the write doesn't fail.
 */
export const clipped: ValueTransformer = {
  to: (value: unknown) => (typeof value === 'string' ? clip(value, MAX_EXPLANATION_LENGTH) : value),
  from: (value: unknown) => value,
};
