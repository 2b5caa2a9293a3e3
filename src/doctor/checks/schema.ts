import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isTableMissing } from '../../platform/sql';
import type { Check } from '../check';

export const schema: Check = {
  name: 'schema',
  async run(patient, notes) {
    const rows = await (
      await patient.database()
    )
      .rows<{ name: string }>('SELECT name FROM migrations')
      .catch((error: unknown) => (isTableMissing(error) ? [] : Promise.reject(error)));
    const applied = rows.map(({ name }) => name.replace(/-\d+$/, ''));
    const known = await readdir(join(__dirname, '../../../migrations'));
    const unknown = applied.filter((name) => !known.includes(name));
    if (unknown.length > 0)
      notes.problem('too_new', `A newer jsched has run ${unknown.join(', ')}.`, 'Run that version or a later one.');
    const pending = known.filter((name) => !applied.includes(name));
    if (applied.length === 0) return 'The database is empty. A start makes the tables.';
    return pending.length > 0 ? `A start runs ${pending.join(', ')}.` : 'The schema is up to date.';
  },
};
