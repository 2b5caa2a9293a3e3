import { Entity, PrimaryColumn } from 'typeorm';

/** A namespace that may hold our pods: the one in the settings, or a former one that is not known to be empty. */
@Entity('pod_namespaces')
export class PodNamespace {
  /** Rows from before a restore don't count, as those namespaces may be the original installation's. */
  @PrimaryColumn('bigint') era!: number;
  @PrimaryColumn('varchar') name!: string;
}
