import type { Controller } from '../fleet/controllers/controller.entity';
import type { ControllerObservation } from '../jenkins/client/controller-calls';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';
import type { Term } from '../platform/leadership/term';

/** A poll that was answered. */
export interface PollResult {
  controller: Controller;
  client: JenkinsClient;
  observation: ControllerObservation;
  /** When the poll was sent, on the monotonic clock. Whatever happened since may be missing from the observation. */
  askedAt: number;
}

export interface ControllerLoad {
  /** Slots that are taken beyond those of open attempts. */
  otherLoad: number;
  /** Whether the controller has open attempts, or anything of ours that must be stopped. */
  hasBuilds: boolean;
  /** Resolves when each of its attempts has been compared with what the controller says. */
  reconciled: Promise<unknown>;
}

/** Compares a poll with the controller's attempts. `ControllerReconciler` in execution/attempts implements it. */
export abstract class PollObserver {
  abstract observe(term: Term, poll: PollResult): Promise<ControllerLoad>;
}
