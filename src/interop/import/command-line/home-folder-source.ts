import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { JenkinsResource } from '../../../jenkins/client/item-calls';
import { parseXml, textOf } from '../../../jenkins/job-xml/dom/xml';
import { isFolderConfig } from '../../../jenkins/job-xml/portable-job';
import { Failure } from '../../../platform/commands/failure';
import { readText, unreadableFile } from '../../../platform/commands/files';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { RESOURCES_FILE, resourcesInFile } from './import-resources';
import { type JobSource, type SourceItem, UnreadableJob } from './job-source';

/** The folder in which a Jenkins' home keeps a job or a folder. */
export const itemFolderIn = (home: string, name: string): string =>
  join(home, ...name.split('/').flatMap((part) => ['jobs', part]));

/** Reads jobs from a backup of a Jenkins' home folder. It needs only each job's `config.xml` and `nextBuildNumber`. */
export class HomeFolderSource implements JobSource {
  readonly address: string;

  constructor(path: string) {
    this.address = resolve(path);
    if (!existsSync(join(this.address, 'jobs')))
      throw new Failure(
        `${path} has no folder "jobs". Give the home folder of a Jenkins, or its URL with http:// or https://.`,
      );
  }

  async items(folder = ''): Promise<SourceItem[]> {
    const path = join(folder ? itemFolderIn(this.address, folder) : this.address, 'jobs');
    if (!existsSync(path)) return [];
    const leaves = await readdir(path).catch((error: unknown) => Promise.reject(unreadableFile(path, error)));
    const lists: SourceItem[][] = [];
    // Like Jenkins, this skips any folder without a config.xml.
    for (const leaf of leaves.sort().filter((it) => existsSync(join(path, it, 'config.xml')))) {
      const item = { name: folder ? `${folder}/${leaf}` : leaf, isFolder: false, nextBuildNumber: 1, description: '' };
      try {
        lists.push(await this.describe(item));
      } catch (error) {
        if (!(error instanceof Failure || error instanceof UnreadableJob || error instanceof InvalidInput)) throw error;
        lists.push([
          { ...item, problem: error instanceof InvalidInput ? `Its config.xml ${error.message}.` : error.message },
        ]);
      }
    }
    return lists.flat();
  }

  config(name: string): Promise<string> {
    return readText(join(itemFolderIn(this.address, name), 'config.xml')).catch(({ message }: Error) => {
      throw new UnreadableJob(message);
    });
  }

  async resources(): Promise<JenkinsResource[]> {
    const file = join(this.address, RESOURCES_FILE);
    try {
      return existsSync(file) ? resourcesInFile(parseXml(await readText(file))) : [];
    } catch (error) {
      if (!(error instanceof Failure || error instanceof InvalidInput)) throw error;
      throw new UnreadableJob(error instanceof Failure ? error.message : `${file} ${error.message}.`);
    }
  }

  /** A home folder doesn't record the time zone. */
  timeZone(): Promise<null> {
    return Promise.resolve(null);
  }

  close(): void {
    // There is nothing to close.
  }

  private async describe(item: SourceItem): Promise<SourceItem[]> {
    const root = parseXml(await this.config(item.name));
    if (isFolderConfig(root)) return [{ ...item, isFolder: true }, ...(await this.items(item.name))];
    const description = textOf(root, 'description');
    const counter = join(itemFolderIn(this.address, item.name), 'nextBuildNumber');
    const text = existsSync(counter) ? (await readText(counter)).trim() : await this.afterLastBuild(item.name);
    if (!/^\d{1,10}$/.test(text)) throw new UnreadableJob(`${counter} holds no number. Write the next build's there.`);
    return [{ ...item, description, nextBuildNumber: Math.max(1, Number(text)) }];
  }

  /** The number that Jenkins goes on with when the `nextBuildNumber` file is missing. */
  private async afterLastBuild(name: string): Promise<string> {
    const path = join(itemFolderIn(this.address, name), 'builds');
    const builds = existsSync(path) ? await readdir(path) : [];
    return String(builds.filter((it) => /^\d+$/.test(it)).reduce((last, it) => Math.max(last, Number(it)), 0) + 1);
  }
}
