import { All, Get } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { AnswerLoaderFactory } from './answer-loader';
import { Bean } from './beans/bean';
import { JobBeans } from './beans/job-beans';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute, PageRoute, ReadRoute } from './http/jenkins-call';
import { ROOT_FOLDER } from './item-tree';
import { CRUMB_FIELD } from './trigger-parameters';

const AnonymousRoute = () => JenkinsRoute({ access: 'token', anonymous: true });
const CRUMB = 'none-is-needed';
const NEEDS_POST =
  /\/(createItem|doRename|confirmRename|enable|disable|stop|term|kill|cancelItem|cancelQueue|toggleOffline|toggleLogKeep)$|\/job\/[^/]+\/doDelete$/;

/** Jenkins' routes that describe the server and the caller, and the refusal of every route that we don't offer. */
@JenkinsApi()
export class JenkinsRootApi {
  constructor(
    private readonly loaders: AnswerLoaderFactory,
    private readonly schedulingConfig: SchedulingConfigService,
  ) {}

  /** python-jenkins reads the version from its headers, and may send no credentials for that. */
  @Get()
  @PageRoute()
  page(@CurrentCall() call: JenkinsCall) {
    return call.answerPage('', async () => undefined);
  }

  @All('api/json')
  @ReadRoute()
  async root(@CurrentCall() call: JenkinsCall) {
    const beans = new JobBeans(this.loaders.create(call));
    const { pauses } = await this.schedulingConfig.current();
    const pause = pauses.find(({ tenant, jobId }) => tenant === null || (tenant === call.tenant && jobId === null));
    const fields = {
      assignedLabels: [],
      mode: 'NORMAL',
      nodeDescription: 'Jenkins Scheduler, which builds on its controllers',
      nodeName: '',
      numExecutors: 0,
      description: null,
      jobs: beans.children(ROOT_FOLDER),
      primaryView: beans.allView(ROOT_FOLDER),
      quietDownReason: pause?.reason ?? null,
      quietingDown: Boolean(pause),
      slaveAgentPort: -1,
      url: call.base,
      useCrumbs: true,
      useSecurity: true,
      views: [beans.allView(ROOT_FOLDER)],
    };
    return call.json(new Bean('hudson.model.Hudson', fields));
  }

  @All('me/api/json')
  @JenkinsRoute({ access: 'token' })
  me(@CurrentCall() call: JenkinsCall) {
    const { name, role, tenant } = call.caller;
    const id = call.user ?? name;
    const description = `The token ${name}, with the role ${role} in the tenant ${tenant}`;
    return call.json(
      new Bean('hudson.model.User', { absoluteUrl: `${call.base}me`, description, fullName: id, id, property: [] }),
    );
  }

  @All('whoAmI/api/json')
  @AnonymousRoute()
  whoAmI(@CurrentCall() call: JenkinsCall) {
    const { caller } = call.request;
    const authorities = [caller ? 'authenticated' : 'anonymous'];
    const name = caller ? (call.user ?? caller.name) : 'anonymous';
    return call.json(
      new Bean('hudson.security.WhoAmI', { anonymous: !caller, authenticated: true, authorities, name }),
    );
  }

  /** Jenkins checks no crumb that comes with a token, and all our callers have one. Clients ask for it all the same. */
  @All('crumbIssuer/api/json')
  @AnonymousRoute()
  crumb(@CurrentCall() call: JenkinsCall) {
    return call.json(
      new Bean('hudson.security.csrf.DefaultCrumbIssuer', { crumb: CRUMB, crumbRequestField: CRUMB_FIELD }),
    );
  }

  /** Shell scripts everywhere fetch their header by this one expression. */
  @All('crumbIssuer/api/xml')
  @AnonymousRoute()
  async crumbHeader(@CurrentCall() call: JenkinsCall) {
    const xpath = (await call.values()).get('xpath')?.replace(/\s/g, '').replaceAll("'", '"');
    return xpath === 'concat(//crumbRequestField,":",//crumb)' ? `${CRUMB_FIELD}:${CRUMB}` : this.refuse(call);
  }

  /** Never answers 404, which a client would take to mean that some job or report doesn't exist. */
  @All('*')
  @JenkinsRoute({ access: 'token' })
  refuse(@CurrentCall() { request: { method, url, originalUrl } }: JenkinsCall): never {
    if (method !== 'POST' && NEEDS_POST.test(url.split('?')[0] ?? ''))
      throw new Problem(405, 'invalid', 'This needs POST.');
    const asked = `${method} ${originalUrl.split('?')[0]?.slice(0, 500)}`;
    throw new Problem(
      501,
      'not_offered',
      `Jenkins Scheduler doesn't offer ${asked}. docs/using/jenkins-api.md lists what it does.`,
    );
  }
}
