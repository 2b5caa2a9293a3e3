import type { DoctorCheck } from '../check';

const TO_RUN = ['SELECT', 'INSERT', 'UPDATE', 'DELETE'];
const TO_MIGRATE = ['CREATE', 'ALTER', 'INDEX', 'DROP', 'REFERENCES'];

/** A grant names its databases by a LIKE pattern. */
function covers(pattern: string, database: string): boolean {
  const source = pattern.replace(/\\?./gs, (part) => {
    if (part === '%' || part === '_') return part === '%' ? '.*' : '.';
    return part.slice(-1).replace(/\W/, '\\$&');
  });
  return new RegExp(`^${source}$`).test(database);
}

/** The privileges on a whole database. The lines include those of active roles, and MySQL's partial revokes. */
function privilegesOn(database: string, lines: string[]): Set<string> {
  const named = (verb: string) =>
    lines.flatMap((line) => {
      const [, said, list = '', pattern = '%'] = /^(GRANT|REVOKE) (.+?) ON (?:\*|[`"](.+?)[`"])\.\* /.exec(line) ?? [];
      if (said !== verb || !covers(pattern, database)) return [];
      return list === 'ALL PRIVILEGES' ? [...TO_RUN, ...TO_MIGRATE] : list.split(', ');
    });
  const revoked = named('REVOKE');
  return new Set(named('GRANT').filter((privilege) => !revoked.includes(privilege)));
}

/** Whether the database's user may run the scheduler and its migrations. */
export const grants: DoctorCheck = {
  name: 'grants',
  async run(context, report) {
    const sql = await context.database();
    const [{ name, user }] = await sql.manager.query<[{ name: string; user: string }]>(
      'SELECT DATABASE() AS name, CURRENT_USER() AS user',
    );
    const lines = (await sql.rows<Record<string, string>>('SHOW GRANTS')).flatMap((row) => Object.values(row));
    const granted = privilegesOn(name, lines);
    const account = `'${user.replace(/@(?=[^@]*$)/, "'@'")}'`;
    const noteMissing = (level: 'problem' | 'warning', code: string, needed: string[], why: string) => {
      const missing = needed.filter((privilege) => !granted.has(privilege)).join(', ');
      const cure = `GRANT ${missing} ON \`${name}\`.* TO ${account};`;
      if (missing) report[level](code, `${account} lacks ${missing} on the database, ${why}.`, cure);
    };
    noteMissing('problem', 'cannot_run', TO_RUN, 'which every instance needs');
    const tables = await sql.rows('SHOW TABLES');
    noteMissing(tables.length > 0 ? 'warning' : 'problem', 'cannot_migrate', TO_MIGRATE, 'which migrations need');
    return `${account} has all that is needed.`;
  },
};
