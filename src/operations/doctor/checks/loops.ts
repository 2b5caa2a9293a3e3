import { isTableMissing } from '../../../platform/database/database-errors';
import { FAILING_LOOP_CURE } from '../../../platform/loops/failing-loops';
import { readFailingLoops } from '../../../platform/loops/failing-loops.repository';
import { quoted } from '../../../platform/text/words';
import { CheckSkipped, type DoctorCheck } from '../check';

/** Background work that a running instance reports as failing. */
export const loops: DoctorCheck = {
  name: 'loops',
  async run(context, report) {
    const failing = await readFailingLoops(await context.database()).catch((error: unknown) => {
      throw isTableMissing(error) ? new CheckSkipped('The database has yet to be migrated.') : error;
    });
    for (const { name, instance, trouble } of failing)
      report.problem('loop_failing', `${quoted(instance)} has trouble ${name}. ${trouble}`, FAILING_LOOP_CURE);
    return 'No instance reports background work that keeps failing.';
  },
};
