import type { Controller } from '../fleet/controllers/controller.entity';
import type { ControllerObservation } from '../jenkins/client/controller-calls';
import type { JenkinsClient } from '../jenkins/client/jenkins-client';

/** One good poll. */
export interface PollResult {
  controller: Controller;
  client: JenkinsClient;
  observation: ControllerObservation;
  /** When it was sent, on the monotonic clock. Whatever happened since may be missing from it. */
  askedAt: number;
}

export interface ControllerLoad {
  /** Slots that are taken beyond those of open attempts. */
  otherLoad: number;
  /** Whether it has open attempts, or anything of ours that must be stopped. */
  hasBuilds: boolean;
  /** Resolves when each of its attempts has been compared with what the controller says. */
  reconciled: Promise<unknown>;
}

/** Makes sense of what runs on a controller. The monitor waits for it, so an event would not do. */
export type PollObserver = (look: PollResult) => Promise<ControllerLoad>;
