import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../../platform/database/clipped-text';

/** A build whose execution may need Jenkins' "keep this build forever" (`keepLog`) set or cleared. */
@Entity('keep_checks')
export class KeepCheck {
  @PrimaryColumn('bigint') buildId!: number;
  /** Rises whenever someone changes `keepForever`, so that a check which read the old value changes nothing. */
  @Column('int') round!: number;
  /** False while a `keepLog` found on the controller would be someone else's. */
  @Column('boolean') mayClear!: boolean;
  /** Null while the check only waits for the build's transfer to end. */
  @Column('datetime', { nullable: true }) dueAt!: Date | null;
  /** Why the controller refused the last change. */
  @Column('text', { nullable: true, transformer: clipped }) refusal!: string | null;
}
