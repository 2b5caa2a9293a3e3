import { Column, Entity, PrimaryColumn, type ValueTransformer } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import type { LearnedTraits } from './pool';
import type { PoolSpec } from './pools.dto';

/** A spec that an earlier release stored lacks this field. */
const withDefaults: ValueTransformer = {
  to: (spec: PoolSpec) => spec,
  from: (spec: Partial<PoolSpec>) => ({ acceptArtifactLoss: false, ...spec }),
};

/** Controllers that run as Kubernetes pods from one template, as many as the backlog needs. */
@Entity('pools')
export class Pool {
  @PrimaryColumn('varchar') name!: string;
  @Column('simple-json', { transformer: withDefaults }) spec!: PoolSpec;
  /** A digest of the template, capabilities and tenants. A pod of another revision is outdated. */
  @Column('char') revision!: string;
  @Column('simple-json', { nullable: true }) learned!: LearnedTraits | null;
  /** The pool was deleted, and its row goes with its last pod. */
  @Column('boolean') closing!: boolean;
  /** How often in a row a pod has failed to start. */
  @Column('int', { name: 'strikes' }) failedStarts!: number;
  /** The cause of the last failed start. */
  @Column('text', { nullable: true, transformer: clipped }) failure!: string | null;
  @Column('datetime', { nullable: true }) failedAt!: Date | null;
  /** Why Kubernetes is unavailable. */
  @Column('text', { nullable: true, transformer: clipped }) outage!: string | null;
  @Column('datetime') createdAt!: Date;
}
