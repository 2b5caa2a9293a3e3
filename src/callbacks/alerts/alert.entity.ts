import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';

/** Something that administrators are told of, with the words for its beginning and its end. */
@Entity('alerts')
export class Alert {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') kind!: string;
  /** Tells the alert from the others of its kind. */
  @Column('varchar') subject!: string;
  /** True for as long as the subject must not get another alert. Then null, which the unique key ignores. */
  @Column('boolean', { nullable: true }) live!: boolean | null;
  /** The subject's name, for the all-clear. */
  @Column('text') name!: string;
  @Column('text', { transformer: clipped }) title!: string;
  @Column('text', { transformer: clipped }) detail!: string;
  @Column('text') action!: string;
  /** The all-clear. Null while the alert is open, and for news. */
  @Column('text', { nullable: true, transformer: clipped }) clearTitle!: string | null;
  @Column('text', { nullable: true, transformer: clipped }) clearDetail!: string | null;
  @Column('datetime') openedAt!: Date;
  @Column('datetime', { nullable: true }) closedAt!: Date | null;
}
