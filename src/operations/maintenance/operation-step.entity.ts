import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { StepPhase, StepProgress } from './operation';

/** An operation's work on one controller. The row outlives the controller. */
@Entity('operation_steps')
export class OperationStep {
  @PrimaryGeneratedColumn() id!: number;
  @Column('int') operationId!: number;
  @Column('int') controllerId!: number;
  /** The controller's name. */
  @Column('varchar') controller!: string;
  @Column('varchar') phase!: StepPhase;
  /** What the step waits for, or how it ended. */
  @Column('text', { nullable: true, transformer: clipped }) note!: string | null;
  @Column('simple-json') progress!: StepProgress;
  /** When the phase began. */
  @Column('datetime') since!: Date;
}
