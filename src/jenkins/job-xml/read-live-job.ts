import { JenkinsError } from '../jenkins-error';
import type { LiveJob } from './copy/live-job';
import { InvalidInput } from '../../platform/text/invalid-input';
import { jobXmlThreads } from './job-xml-threads';

/** Reads a controller's answer to a request for a job's `config.xml`. `sent` is the file that was just pushed there. */
export function readLiveJob(tenant: string, xml: string, name: string, sent?: string): Promise<LiveJob> {
  return jobXmlThreads.run(tenant, 'readCopy', xml, name, sent).catch((error: unknown) => {
    if (!(error instanceof InvalidInput)) throw error;
    // The parser's complaint would quote the answer, which may be a page with a secret on it.
    const limit = /the limit of/.test(error.message) && !error.message.includes('well-formed');
    throw new JenkinsError(
      'garbled',
      limit ? `a config.xml that ${error.message}` : "an answer that is not a job's config.xml",
    );
  });
}
