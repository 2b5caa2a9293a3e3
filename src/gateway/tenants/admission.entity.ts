import { Entity, PrimaryColumn } from 'typeorm';

/** A controller that has held an enrolment token. */
@Entity('admissions')
export class Admission {
  @PrimaryColumn('int') tokenId!: number;
  /** The hash of its hook's key or, without a hook, of its address. */
  @PrimaryColumn('char') holder!: string;
}
