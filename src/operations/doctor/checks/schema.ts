import { checkSchema } from '../../../platform/database/schema-check';
import type { DoctorCheck } from '../check';

/** Whether this release can use the database's schema. */
export const schema: DoctorCheck = {
  name: 'schema',
  async run(context, report) {
    const database = await context.database();
    const { state, finding, cure } = await checkSchema((statement) => database.rows(statement));
    if (cure) report.problem(state, finding, cure);
    return finding;
  },
};
