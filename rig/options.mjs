import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DIST } from './instance.mjs';

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** The absolute path of a build's folder, which must hold one. Without a `folder`, this checkout's. */
export function distAt(folder = DIST) {
  if (!existsSync(join(folder, 'main.js'))) refuse(`There is no main.js in ${folder}. Run: npm run build`);
  return resolve(folder);
}

export function wholeNumber(name, text, least) {
  if (!/^\d{1,9}$/.test(text) || Number(text) < least) refuse(`--${name} must be a whole number, ${least} or more`);
  return Number(text);
}
