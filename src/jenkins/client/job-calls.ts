import { JenkinsError } from '../jenkins-error';
import { jobPath, leafNameOf, parentFolderOf } from '../syntax/job-name';
import { MARKER_PARAMETER } from '../syntax/marker';
import { FileTrigger, type TriggerFile } from './file-trigger';
import { type JenkinsHttp, nullIfMissing, responseHeader, responseText } from './jenkins-http';
import { isOlderThan } from './jenkins-version';
import { requireWholeNumber } from './response-limits';

export const FOLDER_PLUGIN = 'cloudbees-folder';
export const FOLDER_XML = '<com.cloudbees.hudson.plugins.folder.Folder/>';
const TRIGGER_TIMEOUT_MS = 8000;
/** From here on, every version saves a posted job from memory. LTS 2.555.3 does so too, but later weekly releases don't. */
const SAVES_POSTED_JOBS = '2.568.2';

export interface TriggerRequest {
  marker: string;
  token: string;
  values: Record<string, string>;
  /** The request that has carried the build's files, if it has any. */
  begun?: FileTrigger;
}

const split = (name: string) => [parentFolderOf(name), leafNameOf(name)] as const;

/** Requests that read, create, change and trigger one job. */
export class JobCalls {
  constructor(private readonly http: JenkinsHttp) {}

  config(name: string): Promise<string | null> {
    return this.http.send(`${jobPath(name)}/config.xml`).then((response) => responseText(response), nullIfMissing);
  }

  /** Jenkins saves this before a run begins, so it also counts the runs that a crash has erased. */
  async nextBuildNumber(name: string): Promise<number | null> {
    const job = await this.http.find<{ nextBuildNumber: number }>(jobPath(name), 'nextBuildNumber');
    return job && requireWholeNumber('nextBuildNumber', job.nextBuildNumber);
  }

  /** Creates the job, and any of its folders that is missing. */
  async create(name: string, xml: string): Promise<void> {
    const [folder, leaf] = split(name);
    const exists = () => this.http.find(jobPath(folder), 'name');
    if (folder && !(await exists())) {
      await this.create(folder, FOLDER_XML).catch(async (error: unknown) => {
        // Another job's copy may have made the folder meanwhile.
        if (!(await exists())) throw error;
      });
    }
    const path = `${jobPath(folder)}/createItem?name=${encodeURIComponent(leaf)}`;
    await this.http.post(path, { xml }).catch((error: unknown) => {
      // Jenkins gives no reason when the name is taken by an item that the user may not see.
      if (!(error instanceof JenkinsError && error.fromJenkins && error.status === 400) || error.hasReason) throw error;
      throw Object.assign(
        new JenkinsError('status', `HTTP 400: the user lacks the Job/Read permission for "${name}"`, 400, true),
        { missingPermission: 'Job/Read' },
      );
    });
    if (xml !== FOLDER_XML) await this.saveAsLoaded(name);
  }

  async update(name: string, xml: string): Promise<void> {
    await this.http.post(`${jobPath(name)}/config.xml`, { xml });
    await this.saveAsLoaded(name);
  }

  /** Jenkins also cancels the job's queue items. */
  async disable(name: string): Promise<void> {
    await this.http.post(`${jobPath(name)}/disable`, { expect: [302] });
  }

  async enable(name: string): Promise<void> {
    await this.http.post(`${jobPath(name)}/enable`, { expect: [302] });
  }

  async delete(name: string): Promise<void> {
    await this.http.post(`${jobPath(name)}/doDelete`, { expect: [302] });
  }

  /** Begins to send a trigger's files. The caller passes the result to `trigger`, or abandons it. */
  beginTrigger(name: string, files: TriggerFile[]): FileTrigger {
    return new FileTrigger(this.http, `${jobPath(name)}/buildWithParameters`, files);
  }

  /** Returns the queue item's id. After an error without `hadNoEffect`, the build may or may not have been queued. */
  async trigger(name: string, { marker, token, values, begun }: TriggerRequest): Promise<number> {
    const form = Object.entries({ ...values, [MARKER_PARAMETER]: marker, token, cause: marker });
    const response = await (begun?.finish(form) ??
      this.http.post(`${jobPath(name)}/buildWithParameters?delay=0sec`, {
        form,
        timeoutMs: TRIGGER_TIMEOUT_MS,
        expect: [303],
      }));
    const id = /\/queue\/item\/(\d{1,15})\/?$/.exec(responseHeader(response, 'location') ?? '')?.[1];
    if (!id) throw new JenkinsError('garbled', `HTTP ${response.statusCode} without a queue item`);
    return Number(id);
  }

  /**
   * An older Jenkins keeps and serves `config.xml` as it was posted: with its passwords in plain text, and with the steps
   * that it dropped for lack of a plugin. Setting the description makes it write the job that it really has.
   * Returns whether this Jenkins needed that.
   */
  async saveAsLoaded(name: string): Promise<boolean> {
    if (!isOlderThan(this.http.version, SAVES_POSTED_JOBS)) return false;
    const { description } = (await this.http.read<{ description?: string | null }>(jobPath(name), 'description')).body;
    const form: [string, string][] = typeof description === 'string' ? [['description', description]] : [];
    await this.http.post(`${jobPath(name)}/submitDescription`, { form, expect: [302] });
    return true;
  }
}
