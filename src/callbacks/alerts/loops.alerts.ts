import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import { FAILING_LOOP_CURE } from '../../platform/loops/failing-loops';
import { readFailingLoops } from '../../platform/loops/failing-loops.repository';
import { quoted } from '../../platform/text/words';
import { AlertEvaluator } from './alert-evaluator';

/** Alerts on background work that keeps failing on any instance, as a whole or for some of its items. */
@Injectable()
export class LoopAlerts {
  constructor(alerts: AlertEvaluator, database: Database) {
    alerts.register({
      kind: 'loop.failing',
      everyMs: 2000,
      find: async () =>
        (await readFailingLoops(database)).map(({ name, instance, trouble }) => ({
          subject: name,
          name,
          describe: () => ({
            title: `The scheduler has trouble ${name}`,
            detail: `${trouble} (on ${quoted(instance)})`,
            action: FAILING_LOOP_CURE,
          }),
        })),
      allClear: ({ name }) => ({
        title: `The scheduler no longer has trouble ${name}`,
        detail: 'What failed has succeeded, has ended, or is gone.',
      }),
    });
  }
}
