import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A job whose warm-ups have yet to be given controllers. */
@Entity('warm_up_requests')
export class WarmUpRequest {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') jobId!: number;
  /** On how many controllers. Null leaves that to the job's policy. */
  @Column('int', { nullable: true }) count!: number | null;
}
