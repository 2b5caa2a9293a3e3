import { FAILING_LOOP_CURE, readFailingLoops } from '../../../platform/loops/failing-loops';
import { isTableMissing } from '../../../platform/database/database-errors';
import { quoted } from '../../../platform/text/words';
import { type DoctorCheck, CheckSkipped } from '../check';

export const loops: DoctorCheck = {
  name: 'loops',
  async run(patient, notes) {
    const failing = await readFailingLoops(await patient.database()).catch((error: unknown) => {
      throw isTableMissing(error) ? new CheckSkipped('The database has yet to be migrated.') : error;
    });
    for (const { name, instance, trouble } of failing)
      notes.problem('loop_failing', `${quoted(instance)} has trouble ${name}. ${trouble}`, FAILING_LOOP_CURE);
    return 'No instance reports background work that keeps failing.';
  },
};
