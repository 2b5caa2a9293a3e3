import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { OperationKind, OperationSpec, OperationStatus } from './operation';

/** Maintenance on some controllers: installing plugins, a restart, a removal or a clean-up. It has one step for each. */
@Entity('operations')
export class Operation {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') kind!: OperationKind;
  @Column('simple-json', { name: 'task' }) spec!: OperationSpec;
  @Column('varchar') status!: OperationStatus;
  /** Once this is set, the operation begins no further step. */
  @Column('text', { nullable: true, transformer: clipped }) stopReason!: string | null;
  @Column('varchar') createdBy!: string;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) finishedAt!: Date | null;
}
