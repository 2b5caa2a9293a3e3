import type { Socket } from 'node:net';
import type { EntitySubscriberInterface, QueryEvent, QueryRunner } from 'typeorm';
import { DatabaseUnavailable } from './database-errors';

const DEADLINE_MS = 10_000;

/** Cuts a connection whose statement gets no answer. One connection can go dead while the heartbeat's connection works. */
export class StatementDeadline implements EntitySubscriberInterface {
  private readonly askedAt = new Map<QueryRunner, number>();

  beforeQuery({ queryRunner }: QueryEvent): void {
    this.askedAt.set(queryRunner, performance.now());
  }

  afterQuery({ queryRunner }: QueryEvent): void {
    this.askedAt.delete(queryRunner);
  }

  async enforce(): Promise<void> {
    for (const [runner, askedAt] of this.askedAt) {
      if (performance.now() - askedAt < DEADLINE_MS) return;
      this.askedAt.delete(runner);
      const { stream } = (await runner.connect()) as { stream: Socket };
      stream.destroy(new DatabaseUnavailable('a statement got no answer in time'));
    }
  }
}
