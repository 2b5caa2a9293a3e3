import { All } from '@nestjs/common';
import { z } from 'zod';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { originOf } from '../../intake/submission/builds.api';
import { BuildsService } from '../../intake/submission/builds.service';
import { SubmitBody } from '../../intake/submission/submission.dto';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute } from './http/jenkins-call';
import { TriggerAuthorizer } from './trigger-authorizer';
import { triggerParametersIn } from './trigger-parameters';

/** Lets anyone through the guard: `TriggerAuthorizer` decides whether the caller may build. */
const TriggerRoute = () => JenkinsRoute({ access: 'viewer', anonymous: true, status: 201 });

const causeNote = z.string().max(1000).nullable().default(null);

/** Jenkins' routes that start a build. */
@JenkinsApi()
export class JenkinsTriggerApi {
  constructor(
    private readonly authorizer: TriggerAuthorizer,
    private readonly versions: JobVersionsService,
    private readonly buildsService: BuildsService,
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
    const values = await call.values();
    const name = call.name || values.required('job').normalize('NFC');
    const { job, caller, byToken } = await this.authorizer.authorize(call, name, values.get('token'));
    const parameters = triggerParametersIn(values, await this.versions.get(job.versionId), withParameters);
    if (!call.name) delete parameters.job;
    const body = parseInput(SubmitBody.schema, { job: job.name, parameters, requestedBy: call.user }, 'body');
    const cause = byToken
      ? { remote: { address: request.ip, note: parseInput(causeNote, values.get('cause'), 'cause') } }
      : undefined;
    const { build } = await this.buildsService.submit(originOf(caller, request), body, null, cause);
    call.setLocation(`queue/item/${build.id}/`);
  }
}
