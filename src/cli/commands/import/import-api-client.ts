import type { Plan } from '../../../gateway/http/plan';
import type { ResourceBody } from '../../../intake/locks/locks.dto';
import type { SchedulerClient } from '../../../interop/import/command-line/scheduler-client';
import type {
  ExportDto,
  ImportBody,
  ImportDto,
  MoveDto,
  MovePage,
  StageBody,
} from '../../../interop/import/import.dto';
import type { JobDto, JobPage } from '../../../jobs/jobs.dto';
import { type ApiClient, type ApiRequest, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../client/connection';

/** Maps what importing, cutting over and exporting need onto the REST API's routes. */
export class ImportApiClient implements SchedulerClient {
  /** `retryFor` is for how many seconds the steps of a cut-over ride out an outage. */
  constructor(
    private readonly api: ApiClient,
    private readonly retryFor?: number,
  ) {}

  isRefusal(error: unknown): error is ApiError {
    return error instanceof ApiError;
  }

  async listImports() {
    return (await this.api.list<MovePage>('/imports', {}, Infinity, this.retryFor)).items;
  }

  getImport(name: string) {
    return this.api.get<MoveDto>(route`/imports/${name}`, { retryFor: this.retryFor });
  }

  planImport(name: string, body: ImportBody) {
    return this.api.post<ImportDto>(route`/imports/${name}/plan`, { body });
  }

  saveImport(name: string, body: ImportBody) {
    return this.api.put<ImportDto>(route`/imports/${name}`, { body });
  }

  enterStage(name: string, body: Partial<StageBody>) {
    return this.api.post(route`/imports/${name}/stage`, { body, retryFor: this.retryFor });
  }

  planResource(name: string, body: ResourceBody) {
    return this.api.post<Plan>(route`/resources/${name}/plan`, { body });
  }

  saveResource(name: string, body: ResourceBody) {
    return this.api.put(route`/resources/${name}`, { body });
  }

  checkController(controller: string) {
    return this.api.get(route`/controllers/${controller}/copies`, { timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS });
  }

  adopt(controller: string, job: string) {
    return this.api.post(route`/controllers/${controller}/adopt`, this.controllerRequest(job));
  }

  release(controller: string, job: string) {
    return this.api.post(route`/controllers/${controller}/release`, this.controllerRequest(job));
  }

  async listJobs() {
    return (await this.api.list<JobPage>('/jobs')).items;
  }

  getJob(name: string) {
    return this.api.get<JobDto>(route`/jobs/${name}`);
  }

  exportJob(name: string) {
    return this.api.post<ExportDto>(route`/jobs/${name}/export`);
  }

  switchTriggersOff(name: string) {
    return this.api.put(route`/jobs/${name}/triggers`, { body: { on: false } });
  }

  private controllerRequest(job: string): ApiRequest {
    return { body: { job }, retryFor: this.retryFor, timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS };
  }
}
