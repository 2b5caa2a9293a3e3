import type * as tasks from './job-xml.worker';
import { ThreadedModule } from '../../platform/threads/threaded-module';

export type JobXmlFunctions = typeof tasks;

/** How an instance works on a `config.xml`, a script or a timer. Its main thread parses none of the first two. */
export const jobXmlThreads = new ThreadedModule<JobXmlFunctions>('jenkins/job-xml/job-xml.worker');
