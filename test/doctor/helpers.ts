import { DOCTOR_CHECKS } from '../../src/operations/doctor/checks';
import { runChecks } from '../../src/operations/doctor/run-checks';
import { WEBHOOK_SECRET } from '../alerts/inboxes';

/** With these, the doctor warns of nothing in a test's settings. No check sends an alert. */
export const RECOMMENDED_SETTINGS = {
  JSCHED_ALERT_WEBHOOK_URL: 'http://127.0.0.1:1',
  JSCHED_ALERT_WEBHOOK_SECRET: WEBHOOK_SECRET,
};

/** The findings of the named checks. The test fails if a problem or a warning comes without a cure. */
export async function findingsOf(names: string, environment: Record<string, string>, timeoutMs = 50_000) {
  const checks = names.split(' ').map((name) => DOCTOR_CHECKS.find((check) => check.name === name));
  const findings = await runChecks(environment, checks, timeoutMs);
  expect(findings.filter(({ level, cure }) => ['problem', 'warning'].includes(level) && !cure)).toEqual([]);
  return findings;
}

/** The same, each as "problem wrong_key". */
export const codesOf = async (...given: Parameters<typeof findingsOf>) =>
  (await findingsOf(...given)).map(({ level, code }) => (level === code ? level : `${level} ${code}`));

export const has = (words: string) => expect.stringContaining(words);
