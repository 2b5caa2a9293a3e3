import { MoreThan } from 'typeorm';
import { Restore } from './restore.entity';
import type { Sql } from './sql';

export const latestRestore = (sql: Sql): Promise<Restore | null> =>
  sql.manager.findOne(Restore, { where: {}, order: { era: 'DESC' } });

export const restoresNoticedAfter = (sql: Sql, time: Date): Promise<Restore[]> =>
  sql.manager.findBy(Restore, { noticedAt: MoreThan(time) });

export async function addRestore(sql: Sql, restore: Omit<Restore, 'falseAlarm'>): Promise<void> {
  await sql.manager.insert(Restore, restore);
}

export async function setRestoreNoticedAt(sql: Sql, era: number, noticedAt: Date): Promise<void> {
  await sql.manager.update(Restore, { era }, { noticedAt });
}

export async function markLatestRestoreAsFalseAlarm(sql: Sql): Promise<void> {
  await sql.execute('UPDATE restores SET falseAlarm = TRUE ORDER BY era DESC LIMIT 1');
}
