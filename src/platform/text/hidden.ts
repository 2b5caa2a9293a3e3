/** What an answer shows in place of a secret. */
export const HIDDEN = '********';
