import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A controller or a requirement that packed facts refer to by this row's id. */
@Entity('report_names')
export class ReportName {
  @PrimaryGeneratedColumn() id!: number;
  /** Unique. It covers the kind and the text; for a controller it ignores letter case. */
  @Column('char') digest!: string;
  @Column('varchar') kind!: 'controller' | 'requirement';
  /** The controller's name, or the requirement's needs as JSON. */
  @Column('mediumtext') text!: string;
}
