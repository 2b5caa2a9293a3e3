import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const DIST = fileURLToPath(new URL('../dist', import.meta.url));

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** The command line, with `--dist` and `--help` beside `options`. */
export function readOptions(usage, options) {
  let values;
  try {
    ({ values } = parseArgs({ options: { ...options, dist: { type: 'string' }, help: { type: 'boolean' } } }));
  } catch (error) {
    refuse(`${error.message}\n\n${usage}`);
  }
  if (values.help) {
    console.log(usage);
    process.exit(0);
  }
  const dist = resolve(values.dist ?? DIST);
  if (!existsSync(join(dist, 'main.js'))) refuse(`There is no main.js in ${dist}. Run: npm run build`);
  return { ...values, dist };
}

export function wholeNumber(name, text, least) {
  if (!/^\d{1,9}$/.test(text) || Number(text) < least) refuse(`--${name} must be a whole number, ${least} or more`);
  return Number(text);
}
