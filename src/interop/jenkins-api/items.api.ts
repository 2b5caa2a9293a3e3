import { posix } from 'node:path';
import { All, Delete, Get, Post } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { parentFolderOf } from '../../jenkins/syntax/job-name';
import { JobEditor } from '../../jobs/job-editor';
import { AnswerLoaderFactory } from './answer-loader';
import { JobBeans } from './beans/job-beans';
import { CurrentCall, JenkinsApi, type JenkinsCall, JenkinsRoute, PageRoute, ReadRoute } from './http/jenkins-call';
import { bodyText, sendsXml } from './http/request-values';
import { ItemEditor } from './item-editor';
import { type Item, itemPathOf, ItemTree } from './item-tree';

const ChangeRoute = (audit: string, status = 302) => JenkinsRoute({ access: 'admin', audit, status });

/** Jenkins' routes for jobs and folders. */
@JenkinsApi()
export class JenkinsItemsApi {
  constructor(
    private readonly itemTree: ItemTree,
    private readonly editor: ItemEditor,
    private readonly jobEditor: JobEditor,
    private readonly loaders: AnswerLoaderFactory,
  ) {}

  @Get('job/:name')
  @PageRoute()
  page(@CurrentCall() call: JenkinsCall) {
    return call.answerPage(`jobs?search=${encodeURIComponent(call.name)}`, () => this.item(call));
  }

  @All('job/:name/api/json')
  @ReadRoute()
  async info(@CurrentCall() call: JenkinsCall) {
    return call.json(new JobBeans(this.loaders.create(call)).item(await this.item(call)));
  }

  @All(['view/:view/api/json', 'job/:name/view/:view/api/json'])
  @ReadRoute()
  async view(@CurrentCall() call: JenkinsCall) {
    const folder = await this.itemTree.findFolder(call.tenant, call.name);
    if (call.param('view').toLowerCase() !== 'all')
      throw Problem.notFound(`view "${call.param('view')}"; "all" is the only one`);
    return call.json(new JobBeans(this.loaders.create(call)).allView(folder));
  }

  @Get('job/:name/config.xml')
  @ReadRoute()
  async config(@CurrentCall() call: JenkinsCall) {
    const item = await this.item(call);
    const xml = await this.itemTree.configXmlWithoutSecrets(call.tenant, item);
    void call.reply.type('application/xml;charset=utf-8');
    // The text is sent as UTF-8, whatever its file was in. A parser would stumble on space before the declaration.
    return xml.trimStart().replace(/^(<\?xml[^>]*encoding\s*=\s*["'])[^"']*/, '$1UTF-8');
  }

  @Post('job/:name/config.xml')
  @ChangeRoute('job.save', 200)
  async configure(@CurrentCall() call: JenkinsCall) {
    const item = await this.item(call);
    const version = await this.editor.configure(call.caller, item, bodyText(call.request));
    call.request.change = { target: item.name, details: { version } };
  }

  @Post(['createItem', 'job/:name/createItem'])
  @ChangeRoute('job.save', 200)
  async create(@CurrentCall() call: JenkinsCall) {
    const { caller, request } = call;
    const [folder, values] = [await this.itemTree.findFolder(call.tenant, call.name), await call.values()];
    const leaf = values.required('name');
    if (values.get('mode') === 'copy') {
      const original = await this.original(call, values.required('from').normalize('NFC'));
      const target = await this.editor.copy(caller, original, folder, leaf);
      request.change = { target, details: { from: original.name } };
      void call.reply.status(302);
      return call.setLocation(itemPathOf(target));
    }
    if (!sendsXml(request))
      throw new Problem(
        400,
        'invalid',
        'Send a config.xml with "Content-Type: application/xml", or mode=copy and from=NAME.',
      );
    request.change = { target: await this.editor.create(caller, folder, leaf, bodyText(request)) };
  }

  @Post(['job/:name/doRename', 'job/:name/confirmRename'])
  @ChangeRoute('job.rename')
  async rename(@CurrentCall() call: JenkinsCall) {
    const item = await this.item(call);
    const name = await this.editor.rename(call.caller, item, (await call.values()).required('newName'));
    call.request.change = { target: item.name, details: { name } };
    call.setLocation(itemPathOf(name));
  }

  @Post('job/:name/doDelete')
  @ChangeRoute('job.delete')
  async remove(@CurrentCall() call: JenkinsCall) {
    await this.delete(call);
    call.setLocation(itemPathOf(parentFolderOf(call.name)));
  }

  @Delete('job/:name')
  @ChangeRoute('job.delete', 204)
  async delete(@CurrentCall() call: JenkinsCall) {
    const item = await this.item(call);
    await this.editor.remove(call.caller, item);
    call.request.change = { target: item.name };
  }

  @Post('job/:name/enable')
  @ChangeRoute('job.enable')
  enable(@CurrentCall() call: JenkinsCall) {
    return this.setDisabled(call, false);
  }

  @Post('job/:name/disable')
  @ChangeRoute('job.disable')
  disable(@CurrentCall() call: JenkinsCall) {
    return this.setDisabled(call, true);
  }

  private async setDisabled(call: JenkinsCall, disabled: boolean): Promise<void> {
    const { name, job } = await this.item(call);
    if (job) await this.jobEditor.setDisabled(call.tenant, name, disabled);
    else if (disabled) throw new Problem(501, 'not_offered', "A folder can't be disabled. Disable its jobs.");
    call.request.change = { target: name };
    call.setLocation(itemPathOf(name));
  }

  private item(call: JenkinsCall): Promise<Item> {
    return this.itemTree.find(call.tenant, call.name);
  }

  /** Finds the item to copy from: relative to the folder that is posted to, or else from the root. */
  private async original({ tenant, name: folder }: JenkinsCall, from: string): Promise<Item> {
    for (const name of [posix.resolve('/', folder, from).slice(1), from]) {
      const item = name && (await this.itemTree.lookUp(tenant, name));
      if (item) return item;
    }
    throw Problem.field('from', `names no job or folder: "${from}"`);
  }
}
