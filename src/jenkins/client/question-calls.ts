import { z } from 'zod';
import type { ExecutionRef } from '../syntax/job-name';
import type { HookCalls } from './hook-calls';

/** How long the hook holds a request for a listing that doesn't change. */
const HOLD_MS = 3000;
/** If an answer is lost, the controller's steps go unheard for this long, though it answers every other request. */
const TIMEOUT_MS = 10_000;

const listedQuestion = z.object({
  id: z.string().max(64),
  step: z.string().max(64),
  /**
   * What a build gave its step. Only that step's schema says whether it is right. It is null if it can't be sent, and absent if it
   * is known already or comes with a later answer.
   */
  args: z.unknown().optional(),
  /** The state of the last reply that the step took. */
  told: z.string().nullish(),
  /** The step has been told to stop, and waits for us to end what it began. */
  stopped: z.boolean().optional(),
});
export type ListedQuestion = z.infer<typeof listedQuestion>;

const listedRun = z.object({
  job: z.string(),
  number: z.number(),
  marker: z.string(),
  /** The questions of a run that is `loading` are not known. */
  state: z.enum(['running', 'loading', 'ended']),
  /** The run does nothing but wait for us or for a person, with or without an executor of the built-in node. */
  waits: z.enum(['inside', 'outside']).nullable(),
  questions: z.array(listedQuestion),
  /** The classes of the properties that its job has now, which its script may have set. */
  jobProperties: z.array(z.string()).nullish(),
  /** Why the hook failed to read the run, which is then `loading`. */
  problem: z.string().optional(),
});
export type ListedRun = z.infer<typeof listedRun>;

const listing = z.object({ digest: z.string(), runs: z.array(listedRun) });

export type MarkedRun = ExecutionRef & { marker: string };

export interface SentReply {
  /** A step takes a reply only if this differs from the last one's. */
  state: string;
  /** Lines for the build's log. */
  log?: string;
  /** Fails the step with this message. */
  fail?: string;
  value?: unknown;
}

/** Requests to the hook's part `questions`, through which running builds ask the scheduler. */
export class QuestionCalls {
  constructor(private readonly hook: HookCalls) {}

  /**
   * Our runs that are on executors, and those named. Resolves once their digest is not `after`, or after a while. `known` has the
   * ids of the questions whose arguments need not be sent.
   */
  watch(after: string | null, runs: MarkedRun[], known: string[]): Promise<z.infer<typeof listing>> {
    const options = { held: true, timeoutMs: TIMEOUT_MS } as const;
    return this.hook.call('questions', { after, waitMs: HOLD_MS, runs, known }, listing, options);
  }

  /** False if the run doesn't have that question now. */
  async reply({ job, number, marker }: MarkedRun, id: string, reply: SentReply): Promise<boolean> {
    const input = { job, number, marker, id, reply };
    return (await this.hook.call('reply', input, z.object({ taken: z.boolean() }), { repeatable: true })).taken;
  }
}
