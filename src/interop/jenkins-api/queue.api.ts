import { All, Get, Post } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { isRun } from '../../builds/lifecycle/run-results';
import { wholeNumber } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { BuildsService } from '../../intake/submission/builds.service';
import { AnswerLoaderFactory } from './answer-loader';
import { Bean, LazyList } from './beans/bean';
import { JobBeans } from './beans/job-beans';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute, PageRoute, ReadRoute } from './http/jenkins-call';
import { RunQueries } from './run.queries';

const CancelRoute = (status: number) => JenkinsRoute({ access: 'submitter', audit: 'build.cancel', status });
const idIn = (text: string) => parseInput(wholeNumber(0), text, 'id');

/** Jenkins' routes for the queue, which holds the builds that have not started. */
@JenkinsApi(['queue'])
export class JenkinsQueueApi {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly runQueries: RunQueries,
    private readonly loaders: AnswerLoaderFactory,
    private readonly buildsService: BuildsService,
  ) {}

  @All('api/json')
  @ReadRoute()
  list(@CurrentCall() call: JenkinsCall) {
    const beans = new JobBeans(this.loaders.create(call));
    const items = new LazyList(async (from, count) =>
      (await this.runQueries.waiting(call.tenant, from, count)).map((run) => beans.queueItem(run)),
    );
    return call.json(new Bean('hudson.model.Queue', { discoverableItems: [], items }, { inline: ['items'] }));
  }

  @Get('item/:id')
  @PageRoute()
  page(@CurrentCall() call: JenkinsCall) {
    return call.answerPage(`builds/${idIn(call.param('id'))}/`, () => this.find(call, call.param('id')));
  }

  @All('item/:id/api/json')
  @ReadRoute()
  async item(@CurrentCall() call: JenkinsCall) {
    return call.json(new JobBeans(this.loaders.create(call)).queueItem(await this.find(call, call.param('id'))));
  }

  @Post('cancelItem')
  @CancelRoute(204)
  async cancelItem(@CurrentCall() call: JenkinsCall) {
    await this.cancel(call, (await call.values()).required('id'));
    // python-jenkins throws on an empty answer that has neither a Location nor a length, and a 204 can have no length.
    call.setLocation('');
  }

  /** Jenkins now answers 204, but the npm client insists on the 302 that it once gave. */
  @Post('item/:id/cancelQueue')
  @CancelRoute(302)
  async cancelQueue(@CurrentCall() call: JenkinsCall) {
    await this.cancel(call, call.param('id'));
    call.setLocation('');
  }

  private async cancel(call: JenkinsCall, id: string): Promise<void> {
    const build = await this.find(call, id);
    if (isRun(build))
      throw new Problem(
        409,
        'not_waiting',
        `Item ${build.id} has left the queue, and is build ${build.number} of "${build.job}". Stop that.`,
      );
    await this.buildsService.cancel(call.caller, build.id);
    call.request.change = { target: String(build.id) };
  }

  private find({ tenant }: JenkinsCall, id: string) {
    return this.builds.findOrFail(idIn(id), tenant);
  }
}
