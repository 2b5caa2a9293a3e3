import { Injectable } from '@nestjs/common';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { Folder } from './folder.entity';

/** The condition, with its values, for the jobs or folders inside a folder. "0" is the character after "/". */
export function insideFolder(folder: string): [condition: string, values: string[]] {
  const key = jobNameKey(folder);
  return folder ? ['nameKey >= ? AND nameKey < ?', [`${key}/`, `${key}0`]] : ['nameKey IS NOT NULL', []];
}

/** Reads and writes `folders`. All names are full names. */
@Injectable()
export class FolderRepository {
  constructor(private readonly database: Database) {}

  /** The folder's name in the letter case in which it was stored. */
  async findStoredName(tenant: string, name: string): Promise<string | undefined> {
    const where = { tenant, nameKey: jobNameKey(name) };
    return (await this.database.manager.findOne(Folder, { select: { name: true }, where }))?.name;
  }

  async findEncryptedXml(tenant: string, name: string): Promise<string | null> {
    return (await this.database.manager.findOneBy(Folder, { tenant, nameKey: jobNameKey(name) }))?.configXml ?? null;
  }

  /** At any depth, in the order of their names. */
  listInside(tenant: string, folder: string): Promise<Pick<Folder, 'name'>[]> {
    const [inside, keys] = insideFolder(folder);
    return this.database.rows(`SELECT name FROM folders WHERE tenant = ? AND ${inside} ORDER BY nameKey`, [
      tenant,
      ...keys,
    ]);
  }

  /** With a null `encryptedXml`, a folder that exists keeps its config.xml. */
  async store(sql: Sql, tenant: string, name: string, encryptedXml: string | null): Promise<void> {
    await sql.execute('INSERT INTO folders VALUES (?) ON DUPLICATE KEY UPDATE configXml = COALESCE(?, configXml)', [
      [tenant, jobNameKey(name), name, encryptedXml],
      encryptedXml,
    ]);
  }

  async rename(sql: Sql, tenant: string, oldName: string, name: string): Promise<void> {
    await sql.manager.update(Folder, { tenant, nameKey: jobNameKey(oldName) }, { name, nameKey: jobNameKey(name) });
  }

  async deleteWithSubfolders(sql: Sql, tenant: string, name: string): Promise<void> {
    const [inside, keys] = insideFolder(name);
    await sql.execute(`DELETE FROM folders WHERE tenant = ? AND (nameKey = ? OR ${inside})`, [
      tenant,
      jobNameKey(name),
      ...keys,
    ]);
  }
}
