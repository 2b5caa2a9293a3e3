import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A pod that has left its pool. Only such a pod may be deleted from Kubernetes. */
@Entity('retired_pods')
export class RetiredPod {
  @PrimaryColumn('varchar') name!: string;
  @Column('datetime') retiredAt!: Date;
}
