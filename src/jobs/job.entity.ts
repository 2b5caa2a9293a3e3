import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A job's name and switches. All else is in its versions. A deleted job keeps its row, for its builds. */
@Entity('jobs')
export class Job {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  /** The name as it is compared, unique in the fleet. Null once the job is deleted. */
  @Column('varchar', { nullable: true }) nameKey!: string | null;
  @Column('int') versionId!: number;
  @Column('boolean') disabled!: boolean;
  /** Since when its timers, pushes and upstream jobs start builds. Null while they don't. */
  @Column('datetime', { nullable: true }) triggersSince!: Date | null;
  @Column('int') nextNumber!: number;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) deletedAt!: Date | null;
}
