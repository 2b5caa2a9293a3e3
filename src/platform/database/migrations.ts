import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../crypto/digest';

const FOLDER = join(__dirname, '../../../migrations');
const SAFE_FOR_OLDER = /^-- Safe for older programs\b/m;

/** DDL is not rolled back, so every statement must be safe to run again, or be an ALTER that adds a column or a key. */
export interface Migration {
  name: string;
  statements: string[];
  /** A digest of the statements. Comments, indents and line ends make no difference. */
  checksum: string;
  /** A program that doesn't know this migration may use the schema, during and after it. */
  safeForOlder: boolean;
}

export function parseMigration(name: string, text: string): Migration {
  const statements = text
    .replace(/^\s*--.*$/gm, '')
    .split(/;\s*$/m)
    .map((statement) => statement.trim())
    .filter(Boolean);
  const checksum = digest(statements.map((statement) => statement.split(/\s+/)));
  return { name, statements, checksum, safeForOlder: SAFE_FOR_OLDER.test(text) };
}

/** The migrations that this program came with, in their order. */
export const MIGRATIONS: readonly Migration[] = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.sql'))
  .sort()
  .map((file) => parseMigration(file, readFileSync(join(FOLDER, file), 'utf8')));

/** The tables that exist once the migrations have run. */
export function tablesAfter(migrations: readonly Migration[]): string[] {
  const tables = new Set<string>();
  for (const statement of migrations.flatMap(({ statements }) => statements)) {
    const [, verb, table] = /^(CREATE|DROP) TABLE IF (?:NOT )?EXISTS (\w+)/.exec(statement) ?? [];
    if (table) tables[verb === 'CREATE' ? 'add' : 'delete'](table);
  }
  return [...tables];
}
