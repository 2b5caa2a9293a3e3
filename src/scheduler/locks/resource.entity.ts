import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A lockable resource that a tenant has defined. Any other name can be locked too, but has no labels or properties. */
@Entity('resources')
export class Resource {
  /** A label takes its resources in this order. */
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('varchar') description!: string;
  @Column('simple-json') labels!: string[];
  /** A build that holds the resource gets these as variables. */
  @Column('simple-json') properties!: Record<string, string>;
  /** While this is set, no build gets the resource. */
  @Column('varchar', { nullable: true }) reservedBy!: string | null;
}

/** What decides who gets a resource. */
export type ResourceState = Pick<Resource, 'name' | 'labels' | 'reservedBy'>;
