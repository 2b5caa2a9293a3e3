import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RecordedResponse } from './replay';

/** Where a version answers otherwise than the recordings: its responses, by scenario and step. */
type Differences = Record<string, Record<number, RecordedResponse>>;

const fileOf = (version: string) => join(__dirname, `differences-${version}.json`);

/** Null for a version that has not been recorded. */
export const loadDifferences = (version: string): Differences | null =>
  existsSync(fileOf(version)) ? JSON.parse(readFileSync(fileOf(version), 'utf8')) : null;

export function saveDifferences(version: string, scenario: string, responses: Differences[string]) {
  const scenarios = Object.entries({ ...loadDifferences(version), [scenario]: responses }).map(([name, steps]) => {
    const lines = Object.entries(steps).map(([step, response]) => `\n "${step}":${JSON.stringify(response)}`);
    return `"${name}":{${lines.join(',')}}`;
  });
  writeFileSync(fileOf(version), `{${scenarios.sort().join(',\n')}}\n`);
}
