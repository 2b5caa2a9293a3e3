import { Injectable } from '@nestjs/common';
import { Problem } from '../../gateway/http/problem';
import { FOLDER_XML } from '../../jenkins/client/job-calls';
import { jobNameKey, jobPath } from '../../jenkins/syntax/job-name';
import { readConfigForRequest } from '../../jobs/read-config-for-request';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { Secrets } from '../../platform/crypto/secrets';

/** A job, or without one a folder. `name` is the full name. */
export interface Item {
  name: string;
  job?: Job;
  /** All that a folder holds at any depth, where that has been read already. */
  contents?: Item[];
}

export const ROOT_FOLDER: Item = { name: '' };
export const nameIn = (folder: string, leaf: string): string => (folder ? `${folder}/${leaf}` : leaf);
/** Below Jenkins' root, with a last slash. */
export const itemPathOf = (name: string): string => `${jobPath(name)}/`.slice(1);

/** The keys below a folder's. "0" is the character after "/". */
export function below(folder: string): [string, string[]] {
  const key = jobNameKey(folder);
  return folder ? ['nameKey >= ? AND nameKey < ?', [`${key}/`, `${key}0`]] : ['nameKey IS NOT NULL', []];
}

/** A tenant's jobs as Jenkins' tree. A folder exists if it was made through this API, or while it holds anything. */
@Injectable()
export class ItemTree {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
    private readonly secrets: Secrets,
  ) {}

  async lookUp(tenant: string, name: string): Promise<Item | undefined> {
    if (!name) return ROOT_FOLDER;
    const itself = [tenant, jobNameKey(name)];
    const [job] = await this.database.rows<Job>('SELECT * FROM jobs WHERE tenant = ? AND nameKey = ?', itself);
    if (job) return { name: job.name, job };
    const [within, keys] = below(name);
    const [folder] = await this.database.rows<Item>(
      'SELECT name FROM folders WHERE tenant = ? AND nameKey = ?',
      itself,
    );
    const [inner] = folder
      ? [folder]
      : await this.database.rows<Item>(
          `(SELECT name, nameKey FROM jobs WHERE tenant = ? AND ${within} ORDER BY nameKey LIMIT 1)
           UNION ALL (SELECT name, nameKey FROM folders WHERE tenant = ? AND ${within} ORDER BY nameKey LIMIT 1) ORDER BY nameKey`,
          [tenant, ...keys, tenant, ...keys],
        );
    return inner && { name: inner.name.split('/', name.split('/').length).join('/') };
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

  /** Its jobs and its stored folders, at any depth. A folder comes before what it holds. */
  async contents(tenant: string, folder: Item): Promise<Item[]> {
    if (folder.contents) return folder.contents;
    const [within, keys] = below(folder.name);
    const read = <Row>(columns: string, table: string) =>
      this.database.rows<Row>(`SELECT ${columns} FROM ${table} WHERE tenant = ? AND ${within} ORDER BY nameKey`, [
        tenant,
        ...keys,
      ]);
    const [folders, jobs] = await Promise.all([read<Item>('name', 'folders'), read<Job>('*', 'jobs')]);
    return [...folders, ...jobs.map((job) => ({ name: job.name, job }))];
  }

  /** In the order of their names. A job hides an empty folder of its name. */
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
    const jobs = await this.database.rows<Job>(
      `SELECT * FROM jobs WHERE id IN (SELECT ${end}Id FROM job_links WHERE ${end === 'upstream' ? 'down' : 'up'}streamId = ?) ORDER BY nameKey`,
      [id],
    );
    return jobs.map((job) => ({ name: job.name, job }));
  }

  /** For showing. */
  async hiddenXml(tenant: string, item: Item): Promise<string> {
    if (!item.job) return readConfigForRequest(tenant, 'hideSecrets', await this.configXml(tenant, item));
    const xml = await this.versions.configXmlWithoutSecrets(item.job.versionId);
    // Jenkins keeps that switch in the file, and we beside it.
    return readConfigForRequest(tenant, 'withDisabled', xml, Boolean(item.job.disabled));
  }

  /** As it was saved, secrets included. */
  async configXml(tenant: string, { name, job }: Item): Promise<string> {
    if (job) return this.versions.configXml(job.versionId);
    const [row] = await this.database.rows<{ configXml: string | null }>(
      'SELECT configXml FROM folders WHERE tenant = ? AND nameKey = ?',
      [tenant, jobNameKey(name)],
    );
    return row?.configXml ? this.secrets.decrypt(row.configXml) : FOLDER_XML;
  }
}
