import { ThreadedModule } from '../../platform/threads/threaded-module';
import type * as functions from './job-xml.worker';

export type JobXmlFunctions = typeof functions;

/** Runs the functions that read a `config.xml`, a script or a timer. The main thread parses no XML and no script. */
export const jobXmlThreads = new ThreadedModule<JobXmlFunctions>('jenkins/job-xml/job-xml.worker');
