import { JenkinsError } from '../jenkins-error';
import { jobPath } from '../syntax/job-name';
import { type JenkinsHttp, responseText } from './jenkins-http';

/** Whether the user has each permission. Undefined where Jenkins gave no way to tell. */
export type JenkinsPermissions = Record<string, boolean | undefined>;

/**
 * Finds out what the user may do. Jenkins has no route for that, so this makes requests that change nothing. None goes
 * to `build`: with an API token, some versions take even a GET there as a trigger.
 */
export class PermissionCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /** Tests Overall/Manage on a page that only shows a form. */
  mayManage(): Promise<boolean | undefined> {
    return this.mayGet('/prepareShutdown/');
  }

  /** The name of a job outside any folder, if the user sees one. */
  async findAnyJob(): Promise<string | undefined> {
    type Listed = { name: string; nextBuildNumber?: number };
    const { body } = await this.http.read<{ jobs?: Listed[] }>('', 'jobs[name,nextBuildNumber]{0,50}');
    return body.jobs?.find(({ nextBuildNumber }) => nextBuildNumber)?.name;
  }

  /** The user's permissions on a job. Null if the job doesn't exist, or is hidden from the user. */
  async onJob(name: string): Promise<JenkinsPermissions | null> {
    const path = jobPath(name);
    const job = await this.http.find<{ _class: string; buildable?: boolean }>(path, 'buildable');
    if (!job) return null;
    const links = await this.menuOf(path);
    const offers = (pattern: RegExp) => links && links.some((link) => pattern.test(link));
    return {
      'Job/Read': true,
      'Job/Configure': await this.mayGet(`${path}/config.xml`),
      'Job/Build': job.buildable ? offers(/(^|\/)build(\?|$)/) : undefined,
      'Job/Delete': offers(/(^|\/)(doDelete|delete)$/),
      'Job/Workspace': job._class.endsWith('.WorkflowJob') ? undefined : await this.mayGet(`${path}/ws/*plain*`),
    };
  }

  /**
   * Tests Job/Cancel on an item that has left the queue, which Jenkins remembers for 5 minutes. Such an item can't be
   * cancelled, and Jenkins checks the permission first.
   */
  async mayCancel(queueId: number): Promise<boolean | undefined> {
    const item = await this.http.find<{ _class: string }>(`/queue/item/${queueId}`, 'id');
    if (!item?._class.endsWith('$LeftItem')) return undefined;
    const { statusCode } = await this.http.post(`/queue/cancelItem?id=${queueId}`, { expect: [404, 422, 500] });
    return statusCode === 404 ? undefined : statusCode !== 422;
  }

  /** The links in a job's context menu, where Jenkins offers only what the user may do. */
  private async menuOf(path: string): Promise<string[] | undefined> {
    // The menu belongs to the web pages and not to the API, so a Jenkins version or a proxy may withhold it.
    const text = await responseText(await this.http.send(`${path}/contextMenu`, { expect: [403, 404, 500] }));
    const links = [...text.matchAll(/"url":"([^"]*)"/g)].map(([, link = '']) => link);
    return links.some((link) => link.endsWith('/changes')) ? links : undefined;
  }

  /** Whether the user may read a page. A workspace's 404 counts as yes, as there is none before the first build. */
  private async mayGet(path: string): Promise<boolean | undefined> {
    try {
      await (await this.http.send(path)).body.dump();
      return true;
    } catch (error) {
      if (!(error instanceof JenkinsError && error.kind === 'status')) throw error;
      if (error.status === 403) return false;
      return error.status === 404 && path.includes('/ws/') ? true : undefined;
    }
  }
}
