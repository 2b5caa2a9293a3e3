import { All } from '@nestjs/common';
import { z } from 'zod';
import { fileName } from '../../builds/files/file-name';
import { overFileLimit, UploadsService } from '../../builds/files/uploads.service';
import { MAX_FILES, type StoredFile } from '../../builds/lifecycle/build-files';
import { Problem } from '../../gateway/http/problem';
import { allowSlowBody } from '../../gateway/http/slow-bodies';
import { parseInput } from '../../gateway/http/validation.pipe';
import { originOf } from '../../intake/submission/builds.api';
import { BuildsService } from '../../intake/submission/builds.service';
import { SubmitBody } from '../../intake/submission/submission.dto';
import { checkFiles } from '../../jobs/parameters';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute } from './http/jenkins-call';
import { type FilePart, MAX_TEXT_BYTES } from './http/multipart';
import type { RequestValues } from './http/request-values';
import { TriggerAuthorizer, type TriggerPermit } from './trigger-authorizer';
import { acceptsParameter, triggerParametersIn } from './trigger-parameters';

/** Lets anyone through the guard: `TriggerAuthorizer` decides whether the caller may build. */
const TriggerRoute = () => JenkinsRoute({ access: 'viewer', anonymous: true, status: 201 });

const causeNote = z.string().max(1000).nullable().default(null);

function addAdviceOnOrder(error: unknown): never {
  if (error instanceof Problem && [400, 401, 403].includes(error.status))
    error.message += ' The fields "token" and "job" count only in the URL, or before the first file.';
  throw error;
}

/** Jenkins' routes that start a build. */
@JenkinsApi()
export class JenkinsTriggerApi {
  constructor(
    private readonly authorizer: TriggerAuthorizer,
    private readonly versions: JobVersionsService,
    private readonly buildsService: BuildsService,
    private readonly uploads: UploadsService,
  ) {}

  /** The second address is that of the Build Token Root plugin. */
  @All(['job/:name/build', 'buildByToken/build'])
  @TriggerRoute()
  build(@CurrentCall() call: JenkinsCall) {
    return this.trigger(call, false);
  }

  @All(['job/:name/buildWithParameters', 'buildByToken/buildWithParameters'])
  @TriggerRoute()
  buildWithParameters(@CurrentCall() call: JenkinsCall) {
    return this.trigger(call, true);
  }

  private async trigger(call: JenkinsCall, withParameters: boolean): Promise<void> {
    const { request } = call;
    if (!['GET', 'POST'].includes(request.method)) throw new Problem(405, 'invalid', 'Start a build with POST or GET.');
    const authorize = this.authorizing(call);
    const stored = new Map<string, StoredFile>();
    const values = await call.values(async (file, before) => {
      const { job } = await authorize(before).catch(addAdviceOnOrder);
      const version = await this.versions.get(job.versionId);
      // For `build`, only the field "json" tells which parameter a file is for, and that may come last.
      if (withParameters && !acceptsParameter(version, file.field)) return;
      if (withParameters) checkFiles(version, [file.field], {});
      stored.set(file.field, await this.store(call, job.tenant, file, stored));
    });
    const { job, caller, byToken } = await authorize(values);
    const uploads = new Map([...stored].map(([field, { id }]) => [field, id]));
    const given = triggerParametersIn(values, await this.versions.get(job.versionId), withParameters, uploads);
    if (!call.name) delete given.parameters.job;
    const body = parseInput(SubmitBody.schema, { job: job.name, ...given, requestedBy: call.user }, 'body');
    const cause = byToken
      ? { remote: { address: request.ip, note: parseInput(causeNote, values.get('cause'), 'cause') } }
      : undefined;
    const { build } = await this.buildsService.submit(originOf(caller, request), body, null, cause);
    call.setLocation(`queue/item/${build.id}/`);
  }

  /** No file is stored before its sender is authorized. That is done again only if a later field brings a token. */
  private authorizing(call: JenkinsCall): (values: RequestValues) => Promise<TriggerPermit> {
    let last: { token?: string; permit: TriggerPermit } | undefined;
    return async (values) => {
      const [name, token] = [call.name || values.required('job').normalize('NFC'), values.get('token')];
      if (!last || last.token !== token) last = { token, permit: await this.authorizer.authorize(call, name, token) };
      return last.permit;
    };
  }

  private store({ request }: JenkinsCall, tenant: string, file: FilePart, earlier: Map<string, StoredFile>) {
    const { limit } = this.uploads;
    if (Number(request.headers['content-length']) > limit + MAX_TEXT_BYTES) throw overFileLimit(limit);
    if (earlier.size >= MAX_FILES) throw Problem.field('body', `is over the limit of ${MAX_FILES} files`, 400, 'limit');
    const field = file.field.slice(0, 255);
    if (earlier.has(file.field)) throw Problem.field(field, 'is given two files');
    const name = parseInput(fileName, file.path, `the file name for ${field}`);
    allowSlowBody(request.raw);
    const taken = [...earlier.values()].reduce((all, { size }) => all + size, 0);
    return this.uploads.store(tenant, name, file.bytes, taken);
  }
}
