import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A running instance, and the keys that it was started with. */
@Entity('key_holders')
export class KeyHolder {
  @PrimaryColumn('char') id!: string;
  @Column('varchar') name!: string;
  @Column('char') keyId!: string;
  @Column('char', { nullable: true }) oldKeyId!: string | null;
  @Column('datetime') seenAt!: Date;
}
