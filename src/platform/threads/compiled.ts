import { join } from 'node:path';

/** A thread can load only compiled files. Gives the one for a path below src/, also when the caller runs from src/. */
export const compiled = (path: string): string => join(__dirname, '../../../dist', `${path}.js`);
