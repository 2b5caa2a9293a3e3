import { isTableMissing } from '../../../platform/database/database-errors';
import { restoreMarkerState } from '../../../platform/database/restore-marker';
import { STANDBY_TEXTS } from '../../restore/standby-texts';
import { readStandby } from '../../restore/standby.queries';
import { CheckSkipped, type DoctorCheck } from '../check';

/** Whether the scheduler is on standby, or will be at its next start. */
export const standby: DoctorCheck = {
  name: 'standby',
  async run(context, report) {
    const row = await readStandby(await context.database()).catch((error: unknown) => {
      throw isTableMissing(error) ? new CheckSkipped('The database has yet to be migrated.') : error;
    });
    if (row.state) {
      const { reason, cure } = STANDBY_TEXTS[row.state];
      report.problem(row.state, `The scheduler is on standby: ${reason}.`, cure);
    } else if (restoreMarkerState(row) === 'broken' || row.moved) {
      report.warning(
        row.moved ? 'moved' : 'restored',
        'The database was restored, copied or moved. The scheduler stays on standby until the controllers show that no other installation drives them.',
        'Start it, and see "jsched standby get".',
      );
    }
    return 'The database is not known to be a copy.';
  },
};
