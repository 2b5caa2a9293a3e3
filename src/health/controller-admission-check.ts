import type { Controller } from '../fleet/controllers/controller.entity';
import type { Term } from '../platform/leadership/term';

/** What must be done on a controller that joins or returns before it gets work. `SignOfLifeWriter` in operations/restore implements it. */
export abstract class ControllerAdmissionCheck {
  /** If this rejects, the controller is not admitted, and its next poll tries again. */
  abstract beforeAdmitting(term: Term, controller: Controller): Promise<void>;
}
