import { checkSchema } from '../../platform/database/schema-check';
import type { Check } from '../check';

export const schema: Check = {
  name: 'schema',
  async run(patient, notes) {
    const database = await patient.database();
    const { state, finding, cure } = await checkSchema((statement) => database.rows(statement));
    if (cure) notes.problem(state, finding, cure);
    return finding;
  },
};
