import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import { ReportName } from './report-name.entity';

/** Reads and writes `report_names`. */
@Injectable()
export class ReportNameRepository {
  constructor(private readonly database: Database) {}

  /** In the order of their ids. */
  findAll(): Promise<ReportName[]> {
    return this.database.manager.find(ReportName, { order: { id: 'ASC' } });
  }

  async findIdByDigest(digest: string): Promise<number | undefined> {
    return (await this.database.manager.findOne(ReportName, { select: { id: true }, where: { digest } }))?.id;
  }

  /** Another instance may insert the same name meanwhile. `INSERT IGNORE` would hide other errors too. */
  async insertIfAbsent({ digest, kind, text }: Omit<ReportName, 'id'>): Promise<void> {
    await this.database.execute(
      'INSERT INTO report_names (digest, kind, text) VALUES (?) ON DUPLICATE KEY UPDATE id = id',
      [[digest, kind, text]],
    );
  }
}
