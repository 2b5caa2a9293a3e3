import { checkSchema } from '../../../platform/database/schema-check';
import type { DoctorCheck } from '../check';

export const schema: DoctorCheck = {
  name: 'schema',
  async run(patient, notes) {
    const database = await patient.database();
    const { state, finding, cure } = await checkSchema((statement) => database.rows(statement));
    if (cure) notes.problem(state, finding, cure);
    return finding;
  },
};
