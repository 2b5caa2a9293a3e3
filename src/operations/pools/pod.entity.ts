import { Column, Entity, PrimaryColumn } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { PodDrainCause } from './pool';

/** A pod of a pool. Its row is committed before Kubernetes is asked to create it. */
@Entity('pods')
export class Pod {
  @PrimaryColumn('varchar') name!: string;
  @Column('varchar') pool!: string;
  /** The name under which the pod's controller joins the fleet. */
  @Column('varchar') controller!: string;
  /** The pool's revision when the pod was created. Empty if the pod must be replaced whatever the pool's revision. */
  @Column('char') revision!: string;
  /** Set once Kubernetes is known to have the pod. */
  @Column('varchar', { nullable: true }) uid!: string | null;
  /** What keeps the pod from running, according to Kubernetes. */
  @Column('text', { nullable: true, transformer: clipped }) note!: string | null;
  /** Why its hook's registration was last refused. */
  @Column('text', { nullable: true, transformer: clipped }) refusal!: string | null;
  @Column('datetime') createdAt!: Date;
  /** When its controller was first up. */
  @Column('datetime', { nullable: true }) readyAt!: Date | null;
  /** Why its pool last drained its controller. */
  @Column('varchar', { nullable: true }) drainCause!: PodDrainCause | null;
}
