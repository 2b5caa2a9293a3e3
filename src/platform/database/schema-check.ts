import { type Migration, MIGRATIONS, tablesAfter } from './migrations';
import { MARK_COLUMNS, restoreMarkerState, type RestoreMarks } from './restore-marker';
import type { SchemaMigration } from './schema-migration.entity';

/** Runs a SELECT and gives its rows. */
export type Select = (statement: string) => Promise<unknown>;

export interface SchemaVerdict {
  state:
    | 'current'
    /** Later migrations have run, and all are safe for this program. */
    | 'ahead'
    /** A start would migrate it. It may be empty. */
    | 'behind'
    /** A start would finish a migration that was begun, or wait for the instance that is at it. */
    | 'interrupted'
    | 'too_new'
    | 'changed'
    | 'missing_migration'
    | 'incomplete'
    | 'unrecorded';
  /** Whether an instance of this program would start on it. */
  usable: boolean;
  /** What was found, as a sentence. */
  finding: string;
  /** What an operator does. Null if it is usable. */
  cure: string | null;
  /** The names of the migrations that a start would run. */
  pending: string[];
}

/** Read without TypeORM, as the doctor has no entities. */
export type Applied = Omit<SchemaMigration, 'safeForOlder'> & { safeForOlder: number };

const RELOAD = 'Wait for the load to end. If none is under way, load a whole dump into an empty database.';

const namesOf = (some: readonly { name: string }[]) => some.map(({ name }) => name);
const firstFew = (names: string[]) =>
  names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');

const refused = (state: SchemaVerdict['state'], finding: string, cure: string): SchemaVerdict => ({
  state,
  usable: false,
  finding,
  cure,
  pending: [],
});

export const tooNew = (names: string[]): SchemaVerdict =>
  refused(
    'too_new',
    `A newer jsched has migrated the database past what this one can use (${firstFew(names)}).`,
    'Run that version or a later one. To go back, restore a backup from before the upgrade.',
  );

export const HALF_LOADED = refused('incomplete', 'A dump is only partly loaded into the database.', RELOAD);

export const refusalText = ({ finding, cure }: SchemaVerdict): string => `${finding} ${cure}`;

function checkHistory(applied: Applied[], known: readonly Migration[]): SchemaVerdict | undefined {
  const checksums = new Map(known.map(({ name, checksum }) => [name, checksum]));
  const changed = applied.filter(({ name, checksum }) => (checksums.get(name) ?? checksum) !== checksum);
  if (changed.length > 0) {
    const finding = `The database was migrated with another text of ${firstFew(namesOf(changed))} than this program has.`;
    return refused('changed', finding, 'Run the build of jsched that migrated it, or undo the edit in migrations/.');
  }
  const unknown = applied.filter(({ name }) => !checksums.has(name));
  const lacked = unknown.filter(({ name }) => known.some((later) => later.name > name));
  if (lacked.length > 0) {
    const finding = `The database has had ${firstFew(namesOf(lacked))}, which this program lacks though it has later ones.`;
    return refused('missing_migration', finding, 'Install jsched again, or run the build that migrated the database.');
  }
  const unsafe = unknown.filter(({ safeForOlder }) => !safeForOlder);
  if (unsafe.length > 0) return tooNew(namesOf(unsafe));
  const finished = new Set(namesOf(applied.filter(({ finishedAt }) => finishedAt)));
  const skipped = known.filter(({ name }) => !finished.has(name) && applied.some((later) => later.name > name));
  if (skipped.length === 0) return undefined;
  const finding = `The database has had later migrations without the whole of ${firstFew(namesOf(skipped))}.`;
  return refused('missing_migration', finding, 'Run the build of jsched that migrated it, or restore a backup.');
}

function accepted(applied: Applied[], pending: string[], known: readonly Migration[]): SchemaVerdict {
  const usable = (state: SchemaVerdict['state'], finding: string) => ({
    state,
    usable: true,
    finding,
    cure: null,
    pending,
  });
  const begun = applied.find(({ name }) => pending.includes(name));
  if (begun) return usable('interrupted', `${begun.name} is under way or was interrupted. A start finishes it.`);
  if (applied.length === 0) return usable('behind', 'The database is empty. A start makes the tables.');
  if (pending.length > 0) return usable('behind', `A start runs ${firstFew(pending)}.`);
  const later = namesOf(applied.slice(known.length));
  if (later.length > 0)
    return usable('ahead', `A newer jsched has run ${firstFew(later)}, which this one can live with.`);
  return usable('current', 'The schema is up to date.');
}

/** Says whether this program can use a database, and why not. It only reads. */
export async function checkSchema(select: Select, known = MIGRATIONS): Promise<SchemaVerdict> {
  const read = async <Row>(statement: string) => (await select(statement)) as Row[];
  const readTables = async () =>
    namesOf(
      await read<{ name: string }>(
        'SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()',
      ),
    );
  const before = await readTables();
  const applied = before.includes('schema_migrations')
    ? await read<Applied>('SELECT * FROM schema_migrations ORDER BY name')
    : [];
  const ours = tablesAfter(known).filter((table) => before.includes(table));
  if (applied.length === 0 && ours.length > 0) {
    return refused(
      'unrecorded',
      `The database has tables of our names (${firstFew(ours)}), and no record of migrations.`,
      'If a dump is being loaded, wait for its end. Otherwise name an empty database in DATABASE_URL.',
    );
  }
  const objection = checkHistory(applied, known);
  if (objection) return objection;

  const done = known.filter(({ name }) => applied.some((it) => it.name === name && it.finishedAt));
  const begun = known.slice(0, applied.length);
  const expected = tablesAfter(done).filter((table) => tablesAfter(begun).includes(table));
  // Read again, as another instance may be migrating.
  const tables = await readTables();
  const missing = expected.filter((table) => !tables.includes(table));
  if (missing.length > 0) return refused('incomplete', `The database lacks tables: ${firstFew(missing)}.`, RELOAD);
  const [marks] = expected.includes('zz_seal') ? await read<RestoreMarks>(`SELECT ${MARK_COLUMNS}`) : [];
  if (marks && restoreMarkerState(marks) === 'loading') return HALF_LOADED;
  return accepted(applied, namesOf(known.slice(done.length)), known);
}
