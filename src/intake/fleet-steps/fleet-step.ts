import type { z } from 'zod';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { Controller } from '../../fleet/controllers/controller.entity';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { SentReply } from '../../jenkins/client/question-calls';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import type { StoredQuestion } from './question.entity';

export interface Question extends StoredQuestion {
  /** The state of the last reply that its step took. */
  told: string | null;
  /** Its step has been told to stop, and waits for us to end what it began. */
  stopped: boolean;
  /** Its attempt is open, and its controller lists it now. */
  heard: boolean;
}

/** The build that asks. A question has its rights, and no more. */
export interface Asker {
  build: BuildWithJob;
  version: JobVersion;
  attempt: Attempt;
  controller: Controller;
}

export interface Reply extends SentReply {
  /** Shown on the build, for as long as this is the reply. */
  waiting?: Waiting;
  /** Runs before the reply is sent. It may take long, and may be repeated. A `StepFailure` fails the step. */
  before?: (client: JenkinsClient) => Promise<void>;
}

/** Fails the step that asked, with these words in its build's log. */
export class StepFailure extends Error {}

/** The scheduler's side of a step that works across the fleet. It runs on the leader. */
export interface FleetStep<Args = unknown> {
  readonly name: string;
  /** What a build gives a step is untrusted input. */
  readonly args: z.ZodType<Args>;

  /** Called when a question is first seen in a term, so it must be safe to repeat. */
  begin(term: Term, question: Question, args: Args, asker: Asker): Promise<void>;

  /** What the open questions that have begun are to be told now, by their ids. A reply is sent if its state is new. */
  replies(term: Term, questions: Question[]): Promise<Map<number, Reply>>;

  /** Whether a step that was told this can end without us. It is left alone even if a restore has forgotten its run. */
  needsNoReply?(told: string | null | undefined): boolean;

  /** Called in the transaction that closes a question, once it is known to have ended. It may never have begun. */
  end?(tx: Transaction, question: Question): Promise<void>;
}
