import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The bytes of a build's log from `start` up to, but without, `stop`. */
@Entity('log_chunks')
export class LogChunk {
  @PrimaryColumn('bigint') buildId!: number;
  @PrimaryColumn('bigint') stop!: number;
  @Column('bigint') start!: number;
  @Column('mediumblob') bytes!: Buffer;
}
