import { Problem } from '../gateway/http/problem';
import { type JobXmlFunctions, jobXmlThreads } from '../jenkins/job-xml/job-xml-threads';
import { InvalidInput } from '../platform/text/invalid-input';
import type { ArgumentsOf } from '../platform/threads/threaded-module';

/**
 * Works on a `config.xml` in a worker thread, for an API request. A fault in the file is reported against the field
 * `configXml`.
 */
export function readConfigForRequest<Name extends keyof JobXmlFunctions>(
  tenant: string,
  name: Name,
  ...args: ArgumentsOf<JobXmlFunctions[Name]>
) {
  return jobXmlThreads.runOrRefuse(tenant, name, ...args).catch((error: unknown) => {
    throw error instanceof InvalidInput ? Problem.field('configXml', error.message) : error;
  });
}
