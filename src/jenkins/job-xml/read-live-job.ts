import { InvalidInput } from '../../platform/text/invalid-input';
import { JenkinsError } from '../jenkins-error';
import type { LiveJob } from './copy/live-job';
import { jobXmlThreads } from './job-xml-threads';

/** Reads the `config.xml` that a controller sent for a job. `sent` is the file that was just pushed there. */
export async function readLiveJob(tenant: string, xml: string, name: string, sent?: string): Promise<LiveJob> {
  const live = await jobXmlThreads.run(tenant, 'readCopyIfXml', xml, name, sent).catch((error: unknown) => {
    // The file is over a limit on its size, its depth or the time to read it.
    throw error instanceof InvalidInput ? new JenkinsError('garbled', `a config.xml that ${error.message}`) : error;
  });
  if (!live) throw new JenkinsError('garbled', "an answer that is not a job's config.xml");
  return live;
}
