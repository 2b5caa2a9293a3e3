import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { FOLDER_XML } from '../../jenkins/client/job-calls';
import { jobNameKey, jobPath } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { groupBy } from '../../platform/util/group-by';
import { FolderRepository } from './folder.repository';
import { ItemQueries } from './item.queries';

/** Jenkins' word for a job or a folder. It is a folder if it has no `job`. `name` is the full name. */
export interface Item {
  name: string;
  job?: Job;
  /** All that a folder holds at any depth, where that has been read already. */
  contents?: Item[];
}

export const ROOT_FOLDER: Item = { name: '' };
export const nameIn = (folder: string, leaf: string): string => (folder ? `${folder}/${leaf}` : leaf);
/** An item's path below Jenkins' root, with a last slash. */
export const itemPathOf = (name: string): string => `${jobPath(name)}/`.slice(1);

export const itemOfJob = (job: Job): Item => ({ name: job.name, job });

/**
 * Shows a tenant's jobs as Jenkins' tree of folders. A folder exists if it was made through this API, or while it holds
 * anything.
 */
@Injectable()
export class ItemTree {
  constructor(
    private readonly queries: ItemQueries,
    private readonly folders: FolderRepository,
    private readonly versions: JobVersionsService,
    private readonly secrets: Secrets,
  ) {}

  async lookUp(tenant: string, name: string): Promise<Item | undefined> {
    if (!name) return ROOT_FOLDER;
    const job = await this.queries.findJob(tenant, name);
    if (job) return itemOfJob(job);
    // A folder that is not stored takes its letter case from the first name inside it.
    const found =
      (await this.folders.findStoredName(tenant, name)) ?? (await this.queries.firstNameInside(tenant, name));
    return found ? { name: found.split('/', name.split('/').length).join('/') } : undefined;
  }

  async find(tenant: string, name: string): Promise<Item> {
    const item = await this.lookUp(tenant, name);
    if (!item) throw Problem.notFound(`job or folder "${name}"`);
    return item;
  }

  async findJob(tenant: string, name: string): Promise<Job> {
    const { job } = await this.find(tenant, name);
    if (!job) throw Problem.notFound(`job "${name}"; that is a folder`);
    return job;
  }

  async findFolder(tenant: string, name: string): Promise<Item> {
    const item = await this.find(tenant, name);
    if (item.job) throw Problem.notFound(`folder "${name}"; that is a job`);
    return item;
  }

  /** A folder's jobs and stored folders, at any depth. A folder comes before what it holds. */
  async contents(tenant: string, folder: Item): Promise<Item[]> {
    if (folder.contents) return folder.contents;
    const [folders, jobs] = await Promise.all([
      this.folders.listInside(tenant, folder.name),
      this.queries.jobsInside(tenant, folder.name),
    ]);
    return [...folders, ...jobs.map(itemOfJob)];
  }

  /** A folder's direct children, in the order of their names. A job hides an empty folder of the same name. */
  async children(tenant: string, folder: Item): Promise<Item[]> {
    const depth = folder.name ? folder.name.split('/').length + 1 : 1;
    const childOf = ({ name }: Item) => name.split('/', depth).join('/');
    return [...groupBy(await this.contents(tenant, folder), (item) => jobNameKey(childOf(item)))]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, items]) => {
        const own = items.filter((item) => item.name === childOf(item));
        const name = childOf((own[0] ?? items[0]) as Item);
        return own.find(({ job }) => job) ?? { name, contents: items.filter((item) => item.name !== childOf(item)) };
      });
  }

  /** The jobs that start this one, or that it starts. */
  async linked({ id }: Job, end: 'upstream' | 'downstream'): Promise<Item[]> {
    return (await this.queries.linkedJobs(id, end)).map(itemOfJob);
  }

  async configXmlWithoutSecrets(tenant: string, item: Item): Promise<string> {
    if (!item.job) return readConfigForRequest(tenant, 'hideSecrets', await this.configXml(tenant, item));
    const xml = await this.versions.configXmlWithoutSecrets(item.job.versionId);
    // Jenkins keeps `disabled` in the config.xml, and we keep it in the job's row.
    return readConfigForRequest(tenant, 'withDisabled', xml, item.job.disabled);
  }

  /** The config.xml as it was saved, secrets included. */
  async configXml(tenant: string, { name, job }: Item): Promise<string> {
    if (job) return this.versions.configXml(job.versionId);
    const encrypted = await this.folders.findEncryptedXml(tenant, name);
    return encrypted ? this.secrets.decrypt(encrypted) : FOLDER_XML;
  }
}
