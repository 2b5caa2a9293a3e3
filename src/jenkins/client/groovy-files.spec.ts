import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hookScript } from './groovy-files';
import { HOOK_PARTS } from './hook-parts';

const linesOf = (text: string) => text.split('\n');

it('makes a hook of ASCII, which Jenkins reads alike in any charset', () => {
  expect(hookScript({})).toMatch(/^[\n -~]*$/);
});

it('lists every part', () => {
  const files = readdirSync(join(__dirname, '../../../groovy/hook/parts'));
  expect(HOOK_PARTS.map(({ name }) => `${name}.groovy`).sort()).toEqual(
    files.filter((file) => file.includes('.')).sort(),
  );
});

it('writes plain values as they are, each on its own line', () => {
  const script = hookScript({ JSCHED_URL: 'https://ci.example:8443/a', JSCHED_ENROLMENT_TOKEN_FILE: '/run/token' });
  expect(linesOf(script).filter((line) => /^ {2}JSCHED_(URL|ENROL)/.test(line))).toEqual([
    "  JSCHED_URL: 'https://ci.example:8443/a',",
    "  JSCHED_ENROLMENT_TOKEN: '',",
    "  JSCHED_ENROLMENT_TOKEN_FILE: '/run/token',",
  ]);
});

it.each([
  "it's",
  `'''"""`,
  'C:\\users\\token',
  'ends in \\',
  '\\u0027',
  '${System.exit(0)}',
  "$& $1 $` $'",
  '构建机 一',
  '🙂',
  'a+b 100%',
  'two\nlines',
  'a last line\n',
])('carries %j so that only Java decodes it', (name) => {
  const plain = linesOf(hookScript({}));
  const changed = linesOf(hookScript({ JSCHED_CONTROLLER_NAME: name })).filter((line, index) => line !== plain[index]);
  expect(changed).toHaveLength(1);
  const [, encoded] = /^ {2}JSCHED_CONTROLLER_NAME: Jsched\.decode\('([\w%.!~*()-]+)'\),$/.exec(changed[0]);
  // As URLDecoder reads it.
  expect(new URLSearchParams(`name=${encoded}`).get('name')).toBe(name);
});
