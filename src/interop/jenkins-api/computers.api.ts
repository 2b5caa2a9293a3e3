import { All, Get, Post } from '@nestjs/common';
import { servesTenant } from '../../fleet/controllers/controller.entity';
import { DrainBody } from '../../fleet/controllers/controllers.dto';
import { DrainsService } from '../../fleet/controllers/drains.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { type ControllerSlots, SlotOverview } from '../../insight/dashboard/slot-overview';
import { compareVersionNumbers } from '../../jenkins/client/plugin-file';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { groupBy } from '../../platform/util/group-by';
import { AnswerLoaderFactory } from './answer-loader';
import { Bean } from './beans/bean';
import { computerBean, computerSetBean } from './beans/computer-beans';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute, PageRoute, ReadRoute } from './http/jenkins-call';

/** Jenkins' routes for computers, which are our controllers, and for their plugins. */
@JenkinsApi()
export class JenkinsComputersApi {
  constructor(
    private readonly slotOverview: SlotOverview,
    private readonly fleet: FleetService,
    private readonly drains: DrainsService,
    private readonly loaders: AnswerLoaderFactory,
  ) {}

  @All('computer/api/json')
  @ReadRoute()
  async list(@CurrentCall() call: JenkinsCall) {
    return call.json(
      computerSetBean((await this.slotOverview.read(call.caller)).controllers, this.loaders.create(call)),
    );
  }

  @Get('computer/:name')
  @PageRoute()
  page(@CurrentCall() call: JenkinsCall) {
    return call.answerPage(`controllers/${encodeURIComponent(call.name)}`, () => this.find(call));
  }

  @All('computer/:name/api/json')
  @ReadRoute()
  async computer(@CurrentCall() call: JenkinsCall) {
    return call.json(computerBean(await this.find(call), this.loaders.create(call)));
  }

  @Post('computer/:name/toggleOffline')
  @JenkinsRoute({ access: 'operator', audit: 'controller.toggleDrain', status: 302 })
  async toggle(@CurrentCall() call: JenkinsCall) {
    const { name, drained } = await this.find(call);
    const reason = (await call.values()).get('offlineMessage')?.trim() || null;
    await (drained
      ? this.drains.resume(name)
      : this.drains.drain(call.caller, name, parseInput(DrainBody.schema, { reason }, 'body')));
    call.request.change = { target: name, details: { drained: !drained, reason } };
    call.setLocation(`computer/${encodeURIComponent(name)}/`);
  }

  /**
   * Lists each plugin that some controller has, at its oldest version: XML that is written for that version suits all
   * controllers.
   */
  @All('pluginManager/api/json')
  @ReadRoute()
  async plugins(@CurrentCall() call: JenkinsCall) {
    const installed = (await this.fleet.all()).flatMap((controller) =>
      controller.approved && servesTenant(controller, call.tenant) ? Object.entries(controller.plugins ?? {}) : [],
    );
    const plugins = [...groupBy(installed, ([name]) => name)]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([shortName, releases]) => {
        const [version] = releases.map(([, release]) => release).sort(compareVersionNumbers);
        return new Bean(undefined, { active: true, enabled: true, longName: shortName, shortName, version });
      });
    return call.json(new Bean('hudson.LocalPluginManager', { plugins }));
  }

  private async find({ caller, name }: JenkinsCall): Promise<ControllerSlots> {
    const found = (await this.slotOverview.read(caller)).controllers.find(
      (it) => jobNameKey(it.name) === jobNameKey(name),
    );
    if (!found) throw Problem.notFound(`controller "${name}"`);
    return found;
  }
}
