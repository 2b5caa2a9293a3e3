import { Injectable } from '@nestjs/common';
import { IsNull, LessThan, Or } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { BuildInput } from './build-input.entity';
import { InputSecret } from './input-secret.entity';

const SELECT_ANSWERED =
  'SELECT * FROM build_inputs WHERE buildId IN (?) AND answer IS NOT NULL ORDER BY answeredAt, id';

type Answer = Pick<BuildInput, 'answer' | 'answeredBy' | 'answeredAt'>;

/** The tables `build_inputs` and `input_secrets`. */
@Injectable()
export class BuildInputsRepository {
  constructor(private readonly database: Database) {}

  ofBuild(buildId: number, sql: Sql = this.database): Promise<BuildInput[]> {
    return sql.manager.findBy(BuildInput, { buildId });
  }

  /** Locks the build first, so that no other caller adds an input to it until the transaction ends. */
  async lockOfBuild(tx: Transaction, buildId: number): Promise<BuildInput[]> {
    await tx.rows('SELECT id FROM builds WHERE id = ? FOR UPDATE', [buildId]);
    return this.ofBuild(buildId, tx);
  }

  /** In the order of their answers. */
  async answeredOf(sql: Sql, buildIds: number[]): Promise<BuildInput[]> {
    return buildIds.length > 0 ? sql.rows(SELECT_ANSWERED, [buildIds]) : [];
  }

  /** As `answeredOf`, in a statement that the transaction's builds share. */
  answeredInStep(tx: Transaction, buildId: number): Promise<BuildInput[]> {
    return tx.rowsFor<BuildInput>(SELECT_ANSWERED, 'buildId', buildId);
  }

  async insert(tx: Transaction, input: Omit<BuildInput, 'id' | keyof Answer>): Promise<BuildInput> {
    const id = await tx.insertMany(BuildInput, [input]);
    return { id, ...input, answer: null, answeredBy: null, answeredAt: null };
  }

  async answerUnlessAnsweredSince(id: number, answer: Answer, since: Date): Promise<boolean> {
    const where = { id, answeredAt: Or(IsNull(), LessThan(since)) };
    return (await this.database.manager.update(BuildInput, where, answer)).affected === 1;
  }

  async clearAnswer(id: number): Promise<void> {
    await this.database.manager.update(BuildInput, { id }, { answer: null, answeredBy: null, answeredAt: null });
  }

  async addSecret(tx: Transaction, buildId: number, encrypted: string): Promise<void> {
    await tx.manager.insert(InputSecret, { buildId, secret: encrypted });
  }

  /** Runs for every read of a running Pipeline's log. */
  async encryptedSecretsOf(buildId: number): Promise<string[]> {
    const rows = await this.database.rows<InputSecret>('SELECT secret FROM input_secrets WHERE buildId = ?', [buildId]);
    return rows.map(({ secret }) => secret);
  }
}
