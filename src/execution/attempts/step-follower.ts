import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { Controller } from '../../fleet/controllers/controller.entity';
import type { OrderRules } from '../../jenkins/job-xml/facts/order-rules';
import type { Term } from '../../platform/leadership/term';

/** What the hook tells of a running execution's steps. */
export interface StepsState {
  /** It does nothing but wait, with no executor of the built-in node, or with some and for one of the fleet's steps. */
  isIdle: boolean;
  /** What one of its steps waits for in the fleet. */
  waiting?: Waiting;
  /** The rules that its job's copy has now. */
  orderRules: (keyof OrderRules)[];
}

/** Follows the steps of running builds that ask the scheduler. */
export abstract class StepFollower {
  /** Called with each poll of a controller. */
  abstract observe(term: Term, controller: Controller, open: OpenAttempt[]): Promise<void>;

  /** Undefined while that is not known, so that what is stored stays. */
  abstract stateOf(term: Term, attempt: OpenAttempt): StepsState | undefined;
}
