import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { SeriesName } from './fact-format';

/** Packed facts of builds, or of attempts, that ended on one day. A block only ever grows. */
@Entity('report_blocks')
export class ReportBlock {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') series!: SeriesName;
  /** Days since 1970, in UTC. */
  @Column('int') day!: number;
  /** When the earliest of its facts began. */
  @Column('datetime') earliest!: Date;
  @Column('int') count!: number;
  /** Laid out as fact-format.ts says. */
  @Column('mediumblob') facts!: Buffer;
}
