import { All, Get, Post } from '@nestjs/common';
import { Slots } from '../dashboard/slots';
import { serves } from '../fleet/controller.entity';
import { Drains } from '../fleet/drains';
import { Fleet } from '../fleet/fleet';
import { DrainBody } from '../fleet/fleet.dto';
import { Problem } from '../gateway/http/problem';
import { parseInput } from '../gateway/http/validation.pipe';
import { jobNameKey } from '../jenkins/job-name';
import { compareVersions } from '../jenkins/plugin-file';
import { groupBy } from '../platform/util/group-by';
import { Bean } from './beans';
import { type Call, JenkinsApi, JenkinsRoute, Page, Reads, TheCall } from './call';
import { computerBean, computerSetBean, type Shown } from './computer-beans';
import { Readers } from './readers';

/** Controllers as computers, and their plugins. */
@JenkinsApi()
export class JenkinsFleetApi {
  constructor(
    private readonly slots: Slots,
    private readonly fleet: Fleet,
    private readonly drains: Drains,
    private readonly readers: Readers,
  ) {}

  @All('computer/api/json')
  @Reads()
  async list(@TheCall() call: Call) {
    return call.json(computerSetBean((await this.slots.read(call.caller)).controllers, this.readers.for(call)));
  }

  @Get('computer/:name')
  @Page()
  page(@TheCall() call: Call) {
    return call.page(`controllers/${encodeURIComponent(call.name)}`, () => this.find(call));
  }

  @All('computer/:name/api/json')
  @Reads()
  async computer(@TheCall() call: Call) {
    return call.json(computerBean(await this.find(call), this.readers.for(call)));
  }

  @Post('computer/:name/toggleOffline')
  @JenkinsRoute({ access: 'operator', audit: 'controller.toggleDrain', status: 302 })
  async toggle(@TheCall() call: Call) {
    const { name, drained } = await this.find(call);
    const reason = (await call.values()).get('offlineMessage')?.trim() || null;
    await (drained
      ? this.drains.resume(name)
      : this.drains.drain(call.caller, name, parseInput(DrainBody.schema, { reason }, 'body')));
    call.request.change = { target: name, details: { drained: !drained, reason } };
    call.pointTo(`computer/${encodeURIComponent(name)}/`);
  }

  /** Each that some controller has, at its oldest version: XML that is written for that one suits them all. */
  @All('pluginManager/api/json')
  @Reads()
  async plugins(@TheCall() call: Call) {
    const installed = (await this.fleet.all()).flatMap((controller) =>
      controller.approved && serves(controller, call.tenant) ? Object.entries(controller.plugins ?? {}) : [],
    );
    const plugins = [...groupBy(installed, ([name]) => name)]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([shortName, releases]) => {
        const [version] = releases.map(([, release]) => release).sort(compareVersions);
        return new Bean(undefined, { active: true, enabled: true, longName: shortName, shortName, version });
      });
    return call.json(new Bean('hudson.LocalPluginManager', { plugins }));
  }

  private async find({ caller, name }: Call): Promise<Shown> {
    const found = (await this.slots.read(caller)).controllers.find((it) => jobNameKey(it.name) === jobNameKey(name));
    if (!found) throw Problem.notFound(`controller "${name}"`);
    return found;
  }
}
