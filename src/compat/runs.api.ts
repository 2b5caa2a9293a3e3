import { All, Get, Post } from '@nestjs/common';
import { Artifacts } from '../archive/artifacts';
import { KeepChecks } from '../archive/keep-checks';
import { offerArtifact } from '../archive/offer-artifact';
import { Builds } from '../builds/builds';
import { wholeNumber } from '../gateway/http/fields';
import { Problem } from '../gateway/http/problem';
import { checkAccess } from '../gateway/http/route';
import { parseInput } from '../gateway/http/validation.pipe';
import { type Call, JenkinsApi, JenkinsRoute, Page, Reads, TheCall } from './call';
import { Console } from './console';
import { ItemEditor } from './item-editor';
import { Items, pathOf } from './items';
import { JobBeans } from './job-beans';
import { isRun } from './outcomes';
import { Readers } from './readers';
import { type Run, Runs } from './runs';

const TEXT = 'text/plain;charset=utf-8';

function viewOf(call: Call): string {
  const which = call.param('which');
  const filter = new URLSearchParams({ job: call.name, ...(/^\d+$/.test(which) && { number: which }) });
  return call.name ? `builds?${filter.toString()}` : `builds/${encodeURIComponent(call.param('id'))}/`;
}

/** One build, by its number, a permalink or its queue item. */
@JenkinsApi(['job/:name/run/:which', 'queue/item/:id/executable'])
export class RunsApi {
  constructor(
    private readonly items: Items,
    private readonly builds: Builds,
    private readonly runs: Runs,
    private readonly readers: Readers,
    private readonly console: Console,
    private readonly artifacts: Artifacts,
    private readonly keepChecks: KeepChecks,
    private readonly editor: ItemEditor,
  ) {}

  @Get()
  @Page()
  page(@TheCall() call: Call) {
    return call.page(viewOf(call), () => this.run(call));
  }

  /** Scripts search these pages for a line of the log, and must not be told that it isn't there. */
  @Get(['console', 'consoleFull'])
  @Page()
  consolePage(@TheCall() call: Call) {
    return call.request.caller ? this.consoleText(call) : this.page(call);
  }

  @All('api/json')
  @Reads()
  async info(@TheCall() call: Call) {
    return call.json(new JobBeans(this.readers.for(call)).run(await this.run(call)));
  }

  @All('buildNumber')
  @Reads()
  async number(@TheCall() call: Call) {
    return String((await this.run(call)).number);
  }

  @All('consoleText')
  @Reads()
  async consoleText(@TheCall() call: Call) {
    const { text } = await this.console.read((await this.run(call)).id, 0);
    void call.reply.type(TEXT);
    return text;
  }

  @All('logText/progressiveText')
  @Reads()
  async progressiveText(@TheCall() call: Call) {
    const start = parseInput(wholeNumber(0).default(0), (await call.values()).get('start'), 'start');
    const { text, size, more } = await this.console.read((await this.run(call)).id, start);
    void call.reply.type(TEXT).headers({ 'x-text-size': size, ...(more && { 'x-more-data': 'true' }) });
    return text;
  }

  /** A cancel goes on to the harder two by itself. */
  @Post(['stop', 'term', 'kill'])
  @JenkinsRoute({ access: 'submitter', audit: 'build.cancel', status: 302 })
  async stop(@TheCall() call: Call) {
    const { id, number } = await this.run(call);
    await this.editor.stop(call.caller, id);
    call.request.change = { target: String(id) };
    call.pointTo(call.name ? `${pathOf(call.name)}${number}/` : `queue/item/${id}/`);
  }

  @Post('toggleLogKeep')
  @JenkinsRoute({ access: 'submitter', audit: 'build.keep', status: 302 })
  async toggleLogKeep(@TheCall() call: Call) {
    const { id, number, keepForever } = await this.builds.find((await this.run(call)).id);
    if (keepForever) checkAccess(call.caller, 'admin');
    await this.keepChecks.setKeepForever(id, !keepForever);
    call.request.change = { target: String(id), details: { keepForever: !keepForever } };
    call.pointTo(call.name ? `${pathOf(call.name)}${number}/` : `queue/item/${id}/`);
  }

  @Get('artifact/*')
  @Reads()
  async artifact(@TheCall() call: Call) {
    const [{ id }, path] = [await this.run(call), call.param('*')];
    if (!path || /(^|\/)\*\w+\*(\/|$)/.test(path))
      throw new Problem(
        501,
        'not_offered',
        'Artifacts come one by one. api/json?tree=artifacts[relativePath] lists them.',
      );
    return offerArtifact(call.reply, path, await this.artifacts.open(call.tenant, id, path));
  }

  private async run(call: Call): Promise<Run> {
    if (call.name) return this.runs.find(await this.items.job(call.tenant, call.name), call.param('which'));
    const build = await this.builds.find(parseInput(wholeNumber(0), call.param('id'), 'id'), call.tenant);
    if (!isRun(build)) throw Problem.notFound(`build of queue item ${build.id}, which has not started`);
    return build;
  }
}
