import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { Role } from '../http/access';

@Entity('tokens')
export class Token {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('varchar') role!: Role;
  @Column('simple-json', { name: 'groupNames', nullable: true }) groups!: string[] | null;
  /** How many controllers it admits. Null unless it is an enrolment token. */
  @Column('int', { nullable: true }) controllers!: number | null;
  /** Set if a pool made it for a pod, with which it goes. */
  @Column('varchar', { nullable: true }) pod!: string | null;
  /** SHA-256. A token is 256 random bits, so a slow hash would add nothing. */
  @Column('char') hash!: string;
  @Column('datetime') createdAt!: Date;
  @Column('datetime', { nullable: true }) expiresAt!: Date | null;
  @Column('datetime', { nullable: true }) revokedAt!: Date | null;
}
