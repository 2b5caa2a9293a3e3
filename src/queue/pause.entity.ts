import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A pause of dispatch: for the fleet if it has no tenant, and for the whole tenant if it has no job. */
@Entity('pauses')
export class Pause {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar', { nullable: true }) tenant!: string | null;
  @Column('int', { nullable: true }) jobId!: number | null;
  @Column('varchar', { nullable: true }) reason!: string | null;
  @Column('varchar') pausedBy!: string;
  @Column('datetime') pausedAt!: Date;
}

export type PauseSubject = Pick<Pause, 'tenant' | 'jobId'>;
export type PauseWithJob = Pause & { job: string | null };
