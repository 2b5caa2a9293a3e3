import { sharingTenants, tokensWithAdmissions } from '../../../gateway/tenants/tenants.queries';
import { counted, listed, quoted } from '../../../platform/text/words';
import { CheckSkipped, type DoctorCheck } from '../check';

/** Ways to reach a tenant's builds and secrets that no operator has looked at. */
export const trust: DoctorCheck = {
  name: 'trust',
  async run(context, report) {
    const sql = await context.database();
    if ((await sql.rows("SHOW TABLES LIKE 'admissions'")).length === 0)
      throw new CheckSkipped('It needs a migrated database.');

    for (const { id, name, unused } of await tokensWithAdmissions(sql)) {
      report.warning(
        'unused_admissions',
        `The enrolment token ${quoted(name)} admits ${counted(Number(unused), 'more controller')}, and any build on a controller that holds it can use that.`,
        `Start the controllers that it is for. Or give those that hold it a token made with --controllers 0, and run: jsched tokens revoke ${id}`,
      );
    }
    const waiting = await sql.rows<{ name: string }>(
      'SELECT name FROM controllers WHERE NOT approved OR proposedUrl IS NOT NULL ORDER BY nameKey',
    );
    if (waiting.length > 0) {
      report.warning(
        'awaiting_approval',
        `These controllers, or their new addresses, await approval: ${listed(waiting.map(({ name }) => quoted(name)))}.`,
        'Look at them with "jsched controllers list". Approve those that are yours, and remove the others.',
      );
    }
    const unconfirmed = (await sharingTenants(sql)).filter(({ confirmed }) => !confirmed);
    if (unconfirmed.length > 0) {
      report.warning(
        'unconfirmed_sharing',
        `No operator has said whether these tenants may share controllers: ${listed(
          unconfirmed.map(({ name }) => name),
          20,
        )}.`,
        'For each, run "jsched tenants save NAME" with --shared yes or --shared no.',
      );
    }
    return 'No token admits another controller, and nothing awaits an operator.';
  },
};
