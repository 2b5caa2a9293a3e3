import { Entity, PrimaryColumn } from 'typeorm';

/** Only a lock. Transactions that encrypt share it, and a change of keys takes it exclusively. */
@Entity('key_lock')
export class KeyLock {
  @PrimaryColumn('tinyint') singleton!: number;
}
