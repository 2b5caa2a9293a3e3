import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A stretch of time in which a controller had the same number of slots, or was down. */
@Entity('controller_spans')
export class ControllerSpan {
  @PrimaryGeneratedColumn() id!: number;
  /** The id of the controller's `ReportName`. */
  @Column('int') controller!: number;
  @Column('int') slots!: number;
  @Column('boolean') down!: boolean;
  @Column('datetime') since!: Date;
  /** Null while the span is open. */
  @Column('datetime', { nullable: true }) until!: Date | null;
}
