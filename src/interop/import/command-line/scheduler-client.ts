import type { Plan } from '../../../gateway/http/plan';
import type { FieldError } from '../../../gateway/http/problem';
import type { ResourceBody } from '../../../intake/locks/locks.dto';
import type { JobDto, JobPage } from '../../../jobs/jobs.dto';
import type { Failure } from '../../../platform/commands/failure';
import type { ExportDto, ImportBody, ImportDto, MoveDto, MovePage, StageBody } from '../import.dto';

export type ListedImport = MovePage['items'][number];

/** A problem that the scheduler answered with, as opposed to an outage. */
export interface SchedulerRefusal extends Failure {
  errors: FieldError[];
}

/**
 * What importing, cutting over and exporting ask of the scheduler's REST API. The code in this folder runs in `jsched`,
 * not in the server, and the command line implements this. Every method throws a `Failure` if it does not succeed.
 */
export interface SchedulerClient {
  isRefusal(error: unknown): error is SchedulerRefusal;

  // These take a job's name at the source.
  listImports(): Promise<ListedImport[]>;
  getImport(name: string): Promise<MoveDto>;
  planImport(name: string, body: ImportBody): Promise<ImportDto>;
  saveImport(name: string, body: ImportBody): Promise<ImportDto>;
  enterStage(name: string, body: Partial<StageBody>): Promise<unknown>;

  planResource(name: string, body: ResourceBody): Promise<Plan>;
  saveResource(name: string, body: ResourceBody): Promise<unknown>;

  /** Fails unless the controller answers, and the token is an operator's. */
  checkController(controller: string): Promise<unknown>;
  adopt(controller: string, job: string): Promise<unknown>;
  release(controller: string, job: string): Promise<unknown>;

  // These take a job's name in the scheduler.
  listJobs(): Promise<JobPage['items']>;
  getJob(name: string): Promise<JobDto>;
  exportJob(name: string): Promise<ExportDto>;
  switchTriggersOff(name: string): Promise<unknown>;
}
