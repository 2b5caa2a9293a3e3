import { Entity, PrimaryColumn } from 'typeorm';

/** A git repository whose pushes start builds of a job. */
@Entity('job_repositories')
export class WatchedRepository {
  /** A digest of the tenant and the repository's address: see `repositoryDigest`. */
  @PrimaryColumn('char') repository!: string;
  @PrimaryColumn('int') jobId!: number;
}
