/** Text that Jenkins would refuse or misread. The message says what is wrong and how to mend it. */
export class InvalidInput extends Error {}

/** `what` is the part of the text that has too many `units`, as "a git URL". */
export const overLimit = (most: number, units: string, what?: string): InvalidInput =>
  new InvalidInput(`${what ? `has ${what}` : 'is'} over the limit of ${most.toLocaleString('en')} ${units}`);
