import { Injectable } from '@nestjs/common';
import { ALERT_LOOK_BACK_MS, type AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { Clock } from '../../platform/database/clock';
import { oneLine } from '../../platform/text/words';
import { OperationsRepository } from './operations.repository';

/** Alerts on an operation that failed. A failed clean-up matters only once the disk is full, which has its own alert. */
@Injectable()
export class OperationAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly operations: OperationsRepository,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({ kind: 'operation.failed', everyMs: 2000, find: () => this.find() });
  }

  private async find(): Promise<AlertFinding[]> {
    const failed = await this.operations.failedSinceExceptCleanups(this.clock.in(-ALERT_LOOK_BACK_MS));
    return failed.map(({ id, kind, stopReason }) => ({
      subject: String(id),
      name: kind,
      describe: () => ({
        title: `Operation ${id} (${kind}) failed`,
        detail: `It has stopped, as ${oneLine(stopReason ?? '', 400)}. A controller that it had changed stays drained, and those that it had yet to reach are as they were.`,
        action:
          'GET /api/v1/operations/{id} shows each controller. Mend the one that failed, resume it, and ask for the operation again.',
      }),
    }));
  }
}
