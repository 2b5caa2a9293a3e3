import { Injectable } from '@nestjs/common';
import { IsNull, LessThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { ADMISSION_COUNT } from './tenants.queries';
import { Token } from './token.entity';

export type TokenWithTenant = Token & { tenantDisabled: number };

/** Tokens, and the admissions of enrolment tokens. */
@Injectable()
export class TokensRepository {
  constructor(private readonly database: Database) {}

  find(tenant: string, id: number): Promise<Token | null> {
    return this.database.manager.findOneBy(Token, { tenant, id });
  }

  /** One statement, as it stands before a request. */
  async findByHash(hash: string): Promise<TokenWithTenant | undefined> {
    const [token] = await this.database.entities<Token, TokenWithTenant>(
      Token,
      'SELECT t.*, n.disabled AS tenantDisabled FROM tokens t JOIN tenants n ON n.name = t.tenant WHERE t.hash = ?',
      [hash],
    );
    return token;
  }

  /** Newest first, and without the tokens of pods. */
  listBefore(tenant: string, id: number, take: number): Promise<Token[]> {
    return this.database.manager.find(Token, {
      where: { tenant, pod: IsNull(), id: LessThan(id) },
      order: { id: 'DESC' },
      take,
    });
  }

  /** Returns its id. */
  async insert(sql: Sql, token: Partial<Token>): Promise<number> {
    return (await sql.manager.insert(Token, token)).identifiers[0]?.['id'] as number;
  }

  async update(id: number, changes: Partial<Token>): Promise<void> {
    await this.database.manager.update(Token, { id }, changes);
  }

  /** Whether the token has an admission left, and the holder has never held any token. */
  async admits(tx: Transaction, tokenId: number | null, holder: string): Promise<boolean> {
    const found = await tx.rows(
      `SELECT 1 FROM tokens t WHERE t.id = ? AND t.controllers > ${ADMISSION_COUNT}
       AND NOT EXISTS (SELECT 1 FROM admissions WHERE holder = ?)`,
      [tokenId, holder],
    );
    return found.length > 0;
  }

  /** IGNORE also passes over a token that has just been deleted. */
  async addAdmissionIfNew(sql: Sql, tokenId: number | null, holder: string): Promise<void> {
    await sql.execute('INSERT IGNORE INTO admissions VALUES (?, ?)', [tokenId, holder]);
  }

  /** How many controllers have held each of the tokens, by their ids. */
  async countAdmissions(tokenIds: number[]): Promise<Map<number, number>> {
    const rows = await this.database.rows<{ tokenId: number; count: number }>(
      'SELECT tokenId, COUNT(*) AS count FROM admissions WHERE tokenId IN (?) GROUP BY tokenId',
      [[0, ...tokenIds]],
    );
    return new Map(rows.map(({ tokenId, count }) => [tokenId, Number(count)]));
  }
}
