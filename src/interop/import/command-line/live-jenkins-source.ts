import { setTimeout as delay } from 'node:timers/promises';
import type { JenkinsResource } from '../../../jenkins/client/item-calls';
import { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { readText } from '../../../platform/commands/files';
import { addressOf, isUrl, type JobSource, type SourceFlags, type SourceItem, UnreadableJob } from './job-source';

const RETRY_PAUSE_MS = 1000;

const isUnavailable = ({ kind, fromJenkins, starting }: JenkinsError) =>
  kind !== 'garbled' && (kind !== 'status' || !fromJenkins || starting);

/** Reads jobs from a running Jenkins, as JENKINS_USER. */
export class LiveJenkinsSource implements JobSource {
  /** Seconds for which to ride out an outage. Every request to the source is safe to repeat. */
  retryFor = 0;

  private constructor(
    readonly address: string,
    private readonly client: JenkinsClient,
  ) {}

  static async open(flags: SourceFlags): Promise<LiveJenkinsSource> {
    const given = addressOf(flags);
    if (!isUrl(given) || !URL.canParse(given))
      throw new Failure('This needs the Jenkins itself. Give its URL, which begins with http:// or https://.');
    const url = new URL(given);
    const [username, secret] = [process.env.JENKINS_USER?.trim(), process.env.JENKINS_TOKEN?.trim()];
    if (url.username || url.password || !username || !secret)
      throw new Failure(
        'Put a user of that Jenkins in JENKINS_USER, and its API token in JENKINS_TOKEN; neither goes in the URL.',
      );
    const address = url.origin + url.pathname.replace(/\/+$/, '');
    const caCertificate = flags.caFile ? await readText(flags.caFile) : null;
    return new LiveJenkinsSource(address, new JenkinsClient({ url: address, username, secret, caCertificate }));
  }

  items(): Promise<SourceItem[]> {
    return this.ask(({ items }) => items.all()).catch((error: unknown) => {
      if (!(error instanceof UnreadableJob)) throw error;
      throw new Failure(`${error.message} Give the root URL of a Jenkins, and a user who may read it.`);
    });
  }

  async config(name: string): Promise<string> {
    const xml = await this.ask(({ jobs }) => jobs.config(name));
    if (xml === null) throw new UnreadableJob('It is no longer at the source.');
    return xml;
  }

  resources(): Promise<JenkinsResource[]> {
    return this.ask(({ items }) => items.lockableResources());
  }

  /** A proxy may block the script console for everyone, so a failure here only means that the zone is unknown. */
  timeZone(): Promise<string | null> {
    return this.client.scripts.timeZone().catch((error: unknown) => {
      if (error instanceof JenkinsError) return null;
      throw error;
    });
  }

  /**
   * Runs requests against the source. What Jenkins refuses is thrown as an `UnreadableJob`, since it may be about one
   * job alone.
   */
  async ask<T>(work: (client: JenkinsClient) => Promise<T>): Promise<T> {
    for (const until = performance.now() + this.retryFor * 1000; ; await delay(RETRY_PAUSE_MS)) {
      try {
        return await work(this.client);
      } catch (error) {
        if (!(error instanceof JenkinsError)) throw error;
        if (error.status === 401)
          throw new Failure(`${this.address} does not accept JENKINS_USER and JENKINS_TOKEN.`, EXIT.notAllowed);
        if (!isUnavailable(error)) throw new UnreadableJob(`${this.address} gave ${error.message}.`);
        if (performance.now() >= until)
          throw new Failure(`The Jenkins at ${this.address} can't be asked (${error.message}).`, EXIT.unavailable);
      }
    }
  }

  close(): void {
    this.client.close();
  }
}
