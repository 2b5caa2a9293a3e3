import { All, Get, Post } from '@nestjs/common';
import { Builds } from '../builds/builds';
import { wholeNumber } from '../gateway/http/fields';
import { Problem } from '../gateway/http/problem';
import { parseInput } from '../gateway/http/validation.pipe';
import { Intake } from '../intake/intake';
import { Bean, Slice } from './beans';
import { type Call, JenkinsApi, JenkinsRoute, Page, Reads, TheCall } from './call';
import { JobBeans } from './job-beans';
import { isRun } from './outcomes';
import { Readers } from './readers';
import { Runs } from './runs';

const Cancels = (status: number) => JenkinsRoute({ access: 'submitter', audit: 'build.cancel', status });
const idIn = (text: string) => parseInput(wholeNumber(0), text, 'id');

@JenkinsApi(['queue'])
export class JenkinsQueueApi {
  constructor(
    private readonly builds: Builds,
    private readonly runs: Runs,
    private readonly readers: Readers,
    private readonly intake: Intake,
  ) {}

  @All('api/json')
  @Reads()
  list(@TheCall() call: Call) {
    const beans = new JobBeans(this.readers.for(call));
    const items = new Slice(async (from, count) =>
      (await this.runs.waiting(call.tenant, from, count)).map((run) => beans.queueItem(run)),
    );
    return call.json(new Bean('hudson.model.Queue', { discoverableItems: [], items }, { inline: ['items'] }));
  }

  @Get('item/:id')
  @Page()
  page(@TheCall() call: Call) {
    return call.page(`builds/${idIn(call.param('id'))}/`, () => this.find(call, call.param('id')));
  }

  @All('item/:id/api/json')
  @Reads()
  async item(@TheCall() call: Call) {
    return call.json(new JobBeans(this.readers.for(call)).queueItem(await this.find(call, call.param('id'))));
  }

  @Post('cancelItem')
  @Cancels(204)
  async cancelItem(@TheCall() call: Call) {
    await this.cancel(call, (await call.values()).required('id'));
    // python-jenkins throws on an empty answer that has neither this nor a length, and a 204 can have no length.
    call.pointTo('');
  }

  /** Jenkins now answers 204, but the npm client insists on the 302 that it once gave. */
  @Post('item/:id/cancelQueue')
  @Cancels(302)
  async cancelQueue(@TheCall() call: Call) {
    await this.cancel(call, call.param('id'));
    call.pointTo('');
  }

  private async cancel(call: Call, id: string): Promise<void> {
    const build = await this.find(call, id);
    if (isRun(build))
      throw new Problem(
        409,
        'not_waiting',
        `Item ${build.id} has left the queue, and is build ${build.number} of "${build.job}". Stop that.`,
      );
    await this.intake.cancel(call.caller, build.id);
    call.request.change = { target: String(build.id) };
  }

  private find({ tenant }: Call, id: string) {
    return this.builds.find(idIn(id), tenant);
  }
}
