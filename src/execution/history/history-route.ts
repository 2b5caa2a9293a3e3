import { z } from 'zod';
import type { JenkinsResult } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { RunDetails } from '../../jenkins/client/run-details';

/* What the scheduler and `groovy/hook/parts/history.groovy` say to each other. */

const TIMEOUT_MS = 30_000;

export type RunCause =
  | { type: 'timer' }
  | { type: 'push'; gitHubUser?: string }
  | { type: 'user'; name: string }
  | { type: 'remote'; address: string; note: string | null }
  | { type: 'upstream'; job: string; number: number; path: string; byStep: boolean; causes: RunCause[] };

export type RunLinks = Record<'BUILD_URL' | 'JOB_URL', string>;

/** A run that stands for a build which the controller didn't run. It has no result while the build runs. */
export interface Stub extends RunDetails {
  number: number;
  version: string;
  result: JenkinsResult | null;
  causes: RunCause[];
  parameters: Record<string, string | boolean>;
  links: RunLinks;
  log: string;
}

/** What the run that the next trigger with this marker makes is to have. */
export interface RunStart {
  marker: string;
  number: number;
  causes: RunCause[];
  links: RunLinks;
}

export interface HistoryRequest {
  job: string;
  jobId: number;
  /** The answer says what is under these. */
  numbers: number[];
  /** It also lists the runs that are not yet settled, but none up to `lastOfSource` in an adopted job. */
  vet: boolean;
  lastOfSource: number;
  /** It also lists the runs and stubs of the builds up to this id. */
  lastTrialId: number;
  /** By number, the marker of each run that is history for good. */
  settle: Record<number, string | null>;
  /** The stubs to delete. With `clear`, all of them. */
  drop: number[];
  clear?: true;
  aside: { number: number; marker: string | null }[];
  /** Oldest first. */
  stubs: Stub[];
  start?: RunStart;
}

const found = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('stub'), number: z.int(), version: z.string(), intact: z.boolean() }),
  z.object({
    kind: z.literal('run'),
    number: z.int(),
    marker: z.string().nullable(),
    state: z.enum(['announced', 'running', 'ended', 'settled']),
  }),
]);
export type Found = z.infer<typeof found>;

const answer = z.object({
  /** Null if the controller has no copy of that job. */
  copy: z
    .object({
      found: z.array(found),
      adopted: z.boolean(),
      aside: z.array(z.object({ name: z.string().max(255), changedAt: z.number() })),
      /** How many runs its discarder kept when a run last ended there, or -1. */
      keeps: z.int(),
      /** That of the Jenkins process. */
      session: z.string(),
    })
    .nullable(),
  /** The ids of all jobs there that have stubs of running builds. */
  watched: z.array(z.int()),
});
export type HistoryAnswer = z.infer<typeof answer>;

const NO_CHANGE = {
  numbers: [],
  vet: false,
  lastOfSource: 0,
  lastTrialId: 0,
  settle: {},
  drop: [],
  aside: [],
  stubs: [],
};

/** Every request is safe to repeat. */
export const askHistory = (client: JenkinsClient, request: Partial<HistoryRequest>): Promise<HistoryAnswer> =>
  client.hook.call('history', { ...NO_CHANGE, ...request }, answer, { timeoutMs: TIMEOUT_MS, repeatable: true });
