import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A password that answered one of a build's `input` steps, kept so that the log can hide it. */
@Entity('input_secrets')
export class InputSecret {
  @PrimaryGeneratedColumn() id!: number;
  @Column('bigint') buildId!: number;
  /** Encrypted. */
  @Column('mediumtext') secret!: string;
}
