// Runs on MySQL the tests that set.json names, by their file and a part of their title. Between them they send the SQL of
// every module. A name that no longer finds its test fails the run, so that the set can't shrink unseen.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { runCLI } from 'jest';

const set = Object.entries(JSON.parse(readFileSync(new URL('set.json', import.meta.url), 'utf8')));
const pathOf = (file) => fileURLToPath(new URL(`../${file}.spec.ts`, import.meta.url));
const literal = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

process.env.TEST_DATABASE = 'mysql';
const { results } = await runCLI(
  {
    ...parseArgs({ options: { maxWorkers: { type: 'string' } } }).values,
    _: set.map(([file]) => pathOf(file)),
    runTestsByPath: true,
    testNamePattern: set.flatMap(([, titles]) => titles.map(literal)).join('|'),
  },
  [fileURLToPath(new URL('../..', import.meta.url))],
);
const ran = (file, title) =>
  results.testResults
    .find(({ testFilePath }) => testFilePath === pathOf(file))
    ?.testResults.some(({ fullName, status }) => fullName.includes(title) && status !== 'pending');
const missing = set.flatMap(([file, titles]) =>
  titles.filter((title) => !ran(file, title)).map((title) => `${file}: ${title}`),
);
if (missing.length > 0) console.error(`test/mysql/set.json names tests that did not run:\n  ${missing.join('\n  ')}`);
process.exitCode = results.success && missing.length === 0 ? 0 : 1;
