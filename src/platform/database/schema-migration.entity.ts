import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A migration that has been begun. The row is written before its first statement. */
@Entity('schema_migrations')
export class SchemaMigration {
  @PrimaryColumn('varchar') name!: string;
  @Column('char') checksum!: string;
  /** A program that doesn't know the migration may still use the schema. */
  @Column('boolean') safeForOlder!: boolean;
  @Column('datetime', { nullable: true }) finishedAt!: Date | null;
}
