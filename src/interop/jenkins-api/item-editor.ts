import { Injectable } from '@nestjs/common';
import type { Caller } from '../../gateway/http/caller';
import { jobName } from '../../gateway/http/fields';
import { Problem } from '../../gateway/http/problem';
import { parseInput } from '../../gateway/http/validation.pipe';
import { BuildsService } from '../../intake/submission/builds.service';
import { jobNameKey, leafNameOf, parentFolderOf } from '../../jenkins/syntax/job-name';
import { JobEditor } from '../../jobs/job-editor';
import { JobBody } from '../../jobs/jobs.dto';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import { FolderRepository } from './folder.repository';
import { type Item, ItemTree, nameIn } from './item-tree';
import { RunQueries } from './run.queries';

/** A folder is renamed, copied or deleted in one request, during which no other job can be edited. */
const MAX_ITEMS_IN_ONE_EDIT = 1000;

const checkedName = (name: string) => parseInput(jobName, name, 'name');
const checkedBody = (configXml: string) => parseInput(JobBody.schema, { configXml }, 'body');

/**
 * Carries out Jenkins' changes to jobs and folders with our own `JobEditor`. A method that names an item returns its
 * full name.
 */
@Injectable()
export class ItemEditor {
  constructor(
    private readonly itemTree: ItemTree,
    private readonly folders: FolderRepository,
    private readonly editor: JobEditor,
    private readonly versions: JobVersionsService,
    private readonly runQueries: RunQueries,
    private readonly buildsService: BuildsService,
    private readonly database: Database,
    private readonly secrets: Secrets,
  ) {}

  async create(caller: Caller, folder: Item, leaf: string, xml: string): Promise<string> {
    const name = await this.freeName(caller, folder.name, leaf);
    const body = checkedBody(xml);
    if ((await readConfigForRequest(caller.tenant, 'settingsOf', xml)).isFolder)
      await this.saveFolder(caller, name, xml);
    // A client that treats us as a Jenkins doesn't expect a build to run twice.
    else await this.editor.save(caller, name, body, { over: null, onLoss: 'never' });
    return name;
  }

  /** Replaces an item's config.xml. A job keeps its requirements and its policy. Returns the job's new version. */
  async configure(caller: Caller, item: Item, xml: string): Promise<number | undefined> {
    const { name, job } = item;
    const { configXml } = checkedBody(xml);
    const { isFolder, disabled } = await readConfigForRequest(caller.tenant, 'settingsOf', xml);
    if (isFolder === Boolean(job))
      throw Problem.field('configXml', "can't turn a job into a folder, or a folder into a job", 409, 'kind_changed');
    if (!job) {
      await this.saveFolder(caller, name, xml, await this.itemTree.configXml(caller.tenant, item));
      return undefined;
    }
    const { policy } = await this.versions.get(job.versionId);
    const body = { ...policy, configXml, disabled };
    return (await this.editor.save(caller, name, body, { over: job.versionId })).version;
  }

  /** Jenkins' "copy from". The new job has the original's secrets, requirements and policy. */
  async copy(caller: Caller, original: Item, folder: Item, leaf: string): Promise<string> {
    const name = await this.freeName(caller, folder.name, leaf);
    const all = [original, ...(await this.contentsWithinLimit(caller, original))];
    const copies = all.map((item) => ({ item, to: checkedName(name + item.name.slice(original.name.length)) }));
    for (const { item, to } of copies) {
      const configXml = await this.itemTree.configXml(caller.tenant, item);
      if (!item.job) await this.saveFolder(caller, to, configXml);
      else {
        const { policy } = await this.versions.get(item.job.versionId);
        const state = { disabled: item.job.disabled, triggers: item.job.triggersSince !== null };
        await this.editor.save(caller, to, { ...policy, ...state, configXml }, { over: null });
      }
    }
    return name;
  }

  async rename(caller: Caller, item: Item, leaf: string): Promise<string> {
    const { tenant } = caller;
    const name = await this.freeName(caller, parentFolderOf(item.name), leaf, item);
    const renamed = (old: string) => checkedName(name + old.slice(item.name.length));
    const all = [item, ...(await this.contentsWithinLimit(caller, item))];
    await this.editor.renameAll(tenant, jobsAmong(all), renamed, async (tx) => {
      for (const { name: old } of all.filter(({ job }) => !job))
        await this.folders.rename(tx, tenant, old, renamed(old));
    });
    return name;
  }

  /** As on Jenkins, running builds are stopped, and the folder that held the item stays. */
  async remove(caller: Caller, item: Item): Promise<void> {
    const { tenant } = caller;
    const all = [item, ...(await this.contentsWithinLimit(caller, item))];
    const parent = await this.itemTree.find(tenant, parentFolderOf(item.name));
    await this.editor.remove(tenant, jobsAmong(all), async (tx) => {
      await this.folders.deleteWithSubfolders(tx, tenant, item.name);
      if (parent.name) await this.folders.store(tx, tenant, parent.name, null);
    });
    for (const id of await this.runQueries.idsOnControllers(all.flatMap(({ job }) => job?.id ?? [])))
      await this.stop(caller, id);
  }

  /** Cancels a build. As on Jenkins, it is no error that the build has ended. */
  async stop(caller: Caller, buildId: number): Promise<void> {
    await this.buildsService.cancel(caller, buildId).catch((error: unknown) => {
      if (!(error instanceof Problem && error.code === 'already_ended')) throw error;
    });
  }

  private async freeName({ tenant }: Caller, folder: string, leaf: string, renamedItem?: Item): Promise<string> {
    if (leaf.includes('/')) throw Problem.field('name', 'holds "/"; post to the folder itself, as job/team/createItem');
    const name = checkedName(nameIn(folder, checkedName(leaf)));
    const other = await this.itemTree.lookUp(tenant, name);
    if (other && jobNameKey(name) !== jobNameKey(renamedItem?.name ?? ''))
      throw Problem.field('name', `is taken by "${leafNameOf(other.name)}"`, 409, 'name_taken');
    return name;
  }

  private async contentsWithinLimit({ tenant }: Caller, item: Item): Promise<Item[]> {
    const contents = item.job ? [] : await this.itemTree.contents(tenant, item);
    if (contents.length <= MAX_ITEMS_IN_ONE_EDIT) return contents;
    throw new Problem(
      400,
      'limit',
      `"${item.name}" is over the limit of ${MAX_ITEMS_IN_ONE_EDIT} jobs and folders. Take them in parts.`,
    );
  }

  private async saveFolder({ tenant }: Caller, name: string, given: string, earlier?: string): Promise<void> {
    const written = await readConfigForRequest(tenant, 'readSavedFolder', given, earlier);
    await this.database.transaction(async (tx) =>
      this.folders.store(tx, tenant, name, await this.secrets.encrypt(tx, written)),
    );
  }
}

const jobsAmong = (items: Item[]) => items.filter(({ job }) => job).map(({ name }) => name);
