import { All, Get, Post } from '@nestjs/common';
import { ArtifactsService } from '../../builds/artifacts/artifacts.service';
import { KeptBuildsService } from '../../builds/artifacts/discarding/kept-builds.service';
import { prepareDownload } from '../../builds/artifacts/prepare-download';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { isRun } from '../../builds/lifecycle/run-results';
import { wholeNumber } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { checkAccess } from '../../gateway/http/route';
import { parseInput } from '../../gateway/http/validation.pipe';
import type { Job } from '../../jobs/job.entity';
import { AnswerLoaderFactory } from './answer-loader';
import { JobBeans } from './beans/job-beans';
import { ConsoleReader } from './console-reader';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute, PageRoute, ReadRoute } from './http/jenkins-call';
import { ItemEditor } from './item-editor';
import { itemPathOf, ItemTree } from './item-tree';
import { type Run, RunQueries } from './run.queries';

const TEXT = 'text/plain;charset=utf-8';

function dashboardPathOf(call: JenkinsCall): string {
  const which = call.param('which');
  const filter = new URLSearchParams({ job: call.name, ...(/^\d+$/.test(which) && { number: which }) });
  return call.name ? `builds?${filter.toString()}` : `builds/${encodeURIComponent(call.param('id'))}/`;
}

/** Jenkins' routes for one build, which is found by its number, a permalink or its queue item. */
@JenkinsApi(['job/:name/run/:which', 'queue/item/:id/executable'])
export class JenkinsRunsApi {
  constructor(
    private readonly itemTree: ItemTree,
    private readonly builds: BuildsRepository,
    private readonly runQueries: RunQueries,
    private readonly loaders: AnswerLoaderFactory,
    private readonly console: ConsoleReader,
    private readonly artifacts: ArtifactsService,
    private readonly keptBuilds: KeptBuildsService,
    private readonly editor: ItemEditor,
  ) {}

  @Get()
  @PageRoute()
  page(@CurrentCall() call: JenkinsCall) {
    return call.answerPage(dashboardPathOf(call), () => this.run(call));
  }

  /** Scripts search these pages for a line of the log, so a caller with a token gets the log itself. */
  @Get(['console', 'consoleFull'])
  @PageRoute()
  consolePage(@CurrentCall() call: JenkinsCall) {
    return call.request.caller ? this.consoleText(call) : this.page(call);
  }

  @All('api/json')
  @ReadRoute()
  async info(@CurrentCall() call: JenkinsCall) {
    return call.json(new JobBeans(this.loaders.create(call)).run(await this.run(call)));
  }

  @All('buildNumber')
  @ReadRoute()
  async number(@CurrentCall() call: JenkinsCall) {
    return String((await this.run(call)).number);
  }

  @All('consoleText')
  @ReadRoute()
  async consoleText(@CurrentCall() call: JenkinsCall) {
    const { text } = await this.console.read((await this.run(call)).id, 0);
    void call.reply.type(TEXT);
    return text;
  }

  @All('logText/progressiveText')
  @ReadRoute()
  async progressiveText(@CurrentCall() call: JenkinsCall) {
    const start = parseInput(wholeNumber(0).default(0), (await call.values()).get('start'), 'start');
    const { text, size, more } = await this.console.read((await this.run(call)).id, start);
    void call.reply.type(TEXT).headers({ 'x-text-size': size, ...(more && { 'x-more-data': 'true' }) });
    return text;
  }

  /** Our cancel escalates to `term` and `kill` by itself, so all three do the same. */
  @Post(['stop', 'term', 'kill'])
  @JenkinsRoute({ access: 'submitter', audit: 'build.cancel', status: 302 })
  async stop(@CurrentCall() call: JenkinsCall) {
    const { id, number } = await this.run(call);
    await this.editor.stop(call.caller, id);
    call.request.change = { target: String(id) };
    call.setLocation(call.name ? `${itemPathOf(call.name)}${number}/` : `queue/item/${id}/`);
  }

  @Post('toggleLogKeep')
  @JenkinsRoute({ access: 'submitter', audit: 'build.keep', status: 302 })
  async toggleLogKeep(@CurrentCall() call: JenkinsCall) {
    const { id, number, keepForever } = await this.builds.findOrFail((await this.run(call)).id);
    if (keepForever) checkAccess(call.caller, 'admin');
    await this.keptBuilds.setKeepForever(id, !keepForever);
    call.request.change = { target: String(id), details: { keepForever: !keepForever } };
    call.setLocation(call.name ? `${itemPathOf(call.name)}${number}/` : `queue/item/${id}/`);
  }

  @Get('artifact/*')
  @ReadRoute()
  async artifact(@CurrentCall() call: JenkinsCall) {
    const [{ id }, path] = [await this.run(call), call.param('*')];
    if (!path || /(^|\/)\*\w+\*(\/|$)/.test(path))
      throw new Problem(
        501,
        'not_offered',
        'Artifacts come one by one. api/json?tree=artifacts[relativePath] lists them.',
      );
    return prepareDownload(call.reply, path, await this.artifacts.open(call.tenant, id, path));
  }

  private async run(call: JenkinsCall): Promise<Run> {
    if (call.name) return this.runOfJob(await this.itemTree.findJob(call.tenant, call.name), call.param('which'));
    const build = await this.builds.findOrFail(parseInput(wholeNumber(0), call.param('id'), 'id'), call.tenant);
    if (!isRun(build)) throw Problem.notFound(`build of queue item ${build.id}, which has not started`);
    return build;
  }

  private async runOfJob(job: Job, which: string): Promise<Run> {
    const run = await this.runQueries.find(job.id, which);
    if (run && isRun(run)) return run;
    const why = run?.finishedAt ? '; it was cancelled in the queue' : `; it still waits, as queue item ${run?.id}`;
    throw Problem.notFound(`build ${which} of "${job.name}"${run ? why : ''}`);
  }
}
