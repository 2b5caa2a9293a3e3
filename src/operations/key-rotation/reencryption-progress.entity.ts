import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How far the latest key rotation has come in one encrypted column. A column without a row has not been begun. */
@Entity('resealing')
export class ReencryptionProgress {
  /** As `table.column`. */
  @PrimaryColumn('varchar') place!: string;
  /** The last row that was looked at, if the table is walked by its ids. */
  @Column('bigint') afterId!: number;
  /** How many values have been encrypted with the new key. */
  @Column('bigint', { name: 'resealed' }) reencrypted!: number;
  /** How many values were left as they are, because they can't be decrypted. */
  @Column('bigint') damaged!: number;
  @Column('boolean') done!: boolean;
}
