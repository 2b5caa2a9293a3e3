import type { Connection, RowDataPacket } from 'mysql2/promise';
import { DECLARE_RESTORE } from '../../platform/database/restore-marker';
import { checkSchema } from '../../platform/database/schema-check';

/** The database that a dump is loaded into, and the one that takes the tables which the dump replaces. */
export const INCOMING_DATABASE = 'jsched_incoming';
const OUTGOING_DATABASE = 'jsched_outgoing';

/**
 * The statements that check a dump in a staging database and then swap it in. They work on whole databases while no
 * scheduler runs, so they use a plain connection and no entities.
 */
export class DumpStagingRepository {
  constructor(private readonly connection: Connection) {}

  async createStagingDatabases(): Promise<void> {
    await this.dropStagingDatabases();
    for (const name of [INCOMING_DATABASE, OUTGOING_DATABASE]) await this.connection.query(`CREATE DATABASE ${name}`);
  }

  async dropStagingDatabases(): Promise<void> {
    for (const name of [INCOMING_DATABASE, OUTGOING_DATABASE])
      await this.connection.query(`DROP DATABASE IF EXISTS ${name}`);
  }

  /** From here on, the connection reads and writes the loaded dump. */
  async useIncoming(): Promise<void> {
    await this.connection.query(`USE ${INCOMING_DATABASE}`);
  }

  checkSchema(): ReturnType<typeof checkSchema> {
    return checkSchema((statement) => this.select(statement));
  }

  async isIncomingEmpty(): Promise<boolean> {
    return (await this.tablesOf(INCOMING_DATABASE)).length === 0;
  }

  /** Marks the loaded dump as a restore, and swaps its tables with those of `live` in one atomic statement. */
  async swapIncomingWith(live: string): Promise<void> {
    const renames = async (from: string, to: string) =>
      (await this.tablesOf(from)).map((table) => this.connection.format('??.?? TO ??.??', [from, table, to, table]));
    await this.connection.query(DECLARE_RESTORE);
    const all = [...(await renames(live, OUTGOING_DATABASE)), ...(await renames(INCOMING_DATABASE, live))];
    await this.connection.query(`RENAME TABLE ${all.join(', ')}`);
  }

  private async tablesOf(database: string): Promise<string[]> {
    const rows = await this.select(
      `SELECT table_name AS name FROM information_schema.tables WHERE table_schema = '${database}'`,
    );
    return rows.map((row) => String(row['name']));
  }

  private async select(statement: string): Promise<RowDataPacket[]> {
    return (await this.connection.query<RowDataPacket[]>(statement))[0];
  }
}
