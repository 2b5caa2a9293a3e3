import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The paths of an execution's artifacts when it had finished. An execution that left none has no row. */
@Entity('artifact_lists')
export class ArtifactList {
  @PrimaryColumn('bigint') attemptId!: number;
  @Column('simple-json') paths!: string[];
}
