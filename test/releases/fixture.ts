import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Connection, RowDataPacket } from 'mysql2/promise';
import request from 'supertest';
import type { SimulatedJenkins } from '../../src/devtools/simulator';

/** Each folder here holds what record.ts took from one release. */
export const RELEASES = readdirSync(__dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

type Part = 'surface' | 'database' | 'files' | 'controllers' | 'answers' | 'notes';

export const readPart = (release: string, part: Part, edit = (text: string) => text) =>
  JSON.parse(edit(readFileSync(join(__dirname, release, `${part}.json`), 'utf8')));

/** Writes one line for each key, and for each item of a list directly under one. */
export function writePart(release: string, part: Part, content: object) {
  const json = (value: unknown) => JSON.stringify(value);
  const lines = Object.entries(content).map(
    ([key, value]) => `${json(key)}: ${Array.isArray(value) ? `[\n${value.map(json).join(',\n')}\n]` : json(value)}`,
  );
  mkdirSync(join(__dirname, release), { recursive: true });
  writeFileSync(join(__dirname, release, `${part}.json`), `{\n${lines.join(',\n')}\n}\n`);
}

export type Tables = Record<string, Record<string, unknown>[]>;

/** Every row of every table, as JSON can hold it. Times are text, and bytes are `{ base64 }`. */
export async function readTables(database: Connection): Promise<Tables> {
  const query = async (sql: string) => (await database.query<RowDataPacket[]>({ sql, dateStrings: true }))[0];
  const plain = (value: unknown) => (Buffer.isBuffer(value) ? { base64: value.toString('base64') } : value);
  const tables = {};
  for (const [table] of (await query('SHOW TABLES')).map(Object.values)) {
    // The server sends a FLOAT with six digits, which would break the seal, and a DOUBLE with all of them.
    const rows = await query(`SELECT *${table.endsWith('_seal') ? ', mark + 0e0 AS mark' : ''} FROM ${table}`);
    tables[table] = rows.map((row) => Object.fromEntries(Object.entries(row).map(([key, it]) => [key, plain(it)])));
  }
  return tables;
}

/** Puts these rows in place of those that the tables have. */
export async function writeTables(database: Connection, tables: Tables) {
  const stored = (value) => (value?.base64 === undefined ? value : Buffer.from(value.base64, 'base64'));
  await database.query('SET foreign_key_checks = 0');
  for (const [table, rows] of Object.entries(tables)) {
    await database.query('DELETE FROM ??', [table]);
    const values = rows.map((row) => Object.values(row).map(stored));
    await database.query('INSERT INTO ?? (??) VALUES ?', [table, Object.keys(rows[0]), values]);
  }
}

/** The answer to a question such as `admin /api/v1/jobs`, whose first word names one of `tokens`. */
export async function ask(url: string, tokens: Record<string, string>, question: string) {
  const [caller, path] = question.split(' ');
  const sent = request(url).get(encodeURI(path).replaceAll('%25', '%')).responseType('blob');
  if (path.startsWith('/jenkins')) void sent.auth('ada', tokens[caller]).set('x-jenkins-base', 'https://ci.invalid/');
  else void sent.auth(tokens[caller], { type: 'bearer' });
  const { status, type, body } = await sent;
  if (type === 'application/octet-stream') return { status, type, body: body.toString('base64') };
  return { status, type, body: type.endsWith('json') ? JSON.parse(body) : String(body) };
}

/** Asks a controller directly: a GET, or with a body a POST. */
export async function asAdmin({ url, token }: SimulatedJenkins, path: string, body?: string, type = 'application/xml') {
  const headers = { authorization: `Basic ${btoa(`admin:${token}`)}`, 'content-type': type };
  const answer = await fetch(url + path, { headers, ...(body !== undefined && { method: 'POST', body }) });
  if (!answer.ok) throw new Error(`${path} got ${answer.status}: ${await answer.text()}`);
  return answer;
}

export const sessionOf = async (jenkins: SimulatedJenkins) =>
  (await asAdmin(jenkins, '/api/json')).headers.get('x-jenkins-session');
