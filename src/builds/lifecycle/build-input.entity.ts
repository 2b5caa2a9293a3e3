import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';

export const INPUT_ANSWERS = ['proceed', 'abort'] as const;
export type InputAnswer = (typeof INPUT_ANSWERS)[number];

/** One pause of a build at an `input` step. */
@Entity('build_inputs')
export class BuildInput {
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') buildId!: number;
  @Column('bigint') attemptId!: number;
  /** Tells the pause from others of its attempt that have the same id in Jenkins. */
  @Column('char') pauseKey!: string;
  /** The id that callers use, unique in the build. */
  @Column('text') name!: string;
  @Column('text', { transformer: clipped }) message!: string;
  /** Stored before it is sent to Jenkins, so that of two answers that race only one is sent. */
  @Column('varchar', { nullable: true }) answer!: InputAnswer | null;
  @Column('varchar', { nullable: true }) answeredBy!: string | null;
  @Column('datetime', { nullable: true }) answeredAt!: Date | null;
}
