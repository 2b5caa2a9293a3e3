import { GREETING, RELEASE, stagedJob, testJob } from './sample-job-xml';

/* The demo's controllers, tenants and jobs. */

const controller = (executors: number, language: string, tools: Record<string, string[]>, ...labels: string[]) => ({
  executors,
  capabilities: { labels: ['simulated', ...labels], languages: [language], tools },
});

/** There are two controllers of each kind, so that builds can move when one is killed. */
export const SAMPLE_CONTROLLERS = {
  'java-1': controller(4, 'java', { jdk: ['8', '17'], maven: ['3.9.6'] }, 'docker'),
  'java-2': controller(4, 'java', { jdk: ['17', '21'], maven: ['3.9.6'], gradle: ['8.7'] }, 'docker'),
  'go-1': controller(3, 'go', { go: ['1.20.14'], python: ['3.12'] }, 'docker', 'arm'),
  'go-2': controller(3, 'go', { go: ['1.20.14', '1.22.3'], python: ['3.12'] }, 'docker', 'arm'),
  'cpp-1': controller(1, 'c++', { gcc: ['12.2'], cmake: ['3.25'] }),
  'cpp-2': controller(1, 'c++', { gcc: ['13.1'], cmake: ['3.28'] }),
};

export const SAMPLE_TENANTS = {
  mobile: { description: 'Simulated: the app team', shared: true, weight: 2 },
  data: { description: 'Simulated: the data team', shared: true },
};

export interface BuildPattern {
  /** On a working day. */
  buildsPerDay: number;
  /** How long a build takes in the history. A live one takes seconds, so that there is something to watch. */
  minutes: number;
  failureRate: number;
  /** How many times as long a build takes at the end of the history as at its beginning. */
  slowdown?: number;
}

export interface SampleJob {
  tenant?: keyof typeof SAMPLE_TENANTS;
  configXml: string;
  requires: object;
  /** A job without a pattern has no history, and is built only on request. */
  pattern?: BuildPattern;
}

const JAVA = { language: 'java', tools: { jdk: '17' } };
const GO = { labels: 'docker && arm', tools: { go: '1.20' } };

export const SAMPLE_JOBS: Record<string, SampleJob> = {
  hello: { configXml: GREETING, requires: { labels: 'simulated' } },
  legacy: { configXml: testJob(2), requires: { tools: { gcc: '4' } } },
  'shop/release': { configXml: RELEASE, requires: JAVA },
  'shop/backend': {
    configXml: testJob(30),
    requires: JAVA,
    pattern: { buildsPerDay: 90, minutes: 11, failureRate: 0.06, slowdown: 1.8 },
  },
  'shop/checkout': {
    configXml: testJob(20),
    requires: JAVA,
    pattern: { buildsPerDay: 60, minutes: 7, failureRate: 0.22 },
  },
  'shop/gateway': {
    configXml: stagedJob(24),
    requires: GO,
    pattern: { buildsPerDay: 80, minutes: 5, failureRate: 0.03 },
  },
  engine: {
    configXml: testJob(35),
    requires: { tools: { gcc: '>=12' } },
    pattern: { buildsPerDay: 40, minutes: 26, failureRate: 0.1 },
  },
  'app/android': {
    tenant: 'mobile',
    configXml: testJob(40),
    requires: JAVA,
    pattern: { buildsPerDay: 45, minutes: 18, failureRate: 0.08, slowdown: 1.4 },
  },
  'warehouse/每日报表': {
    tenant: 'data',
    configXml: stagedJob(36),
    requires: { tools: { python: '3' } },
    pattern: { buildsPerDay: 50, minutes: 14, failureRate: 0.04 },
  },
};
