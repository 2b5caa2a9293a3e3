import { setTimeout as delay } from 'node:timers/promises';
import type { Environment } from '../../platform/config/settings';
import { messageOf } from '../../platform/logging/log';
import { CheckSkipped, CheckTimedOut, type DoctorCheck, type DoctorFinding } from './check';
import { DoctorContext } from './doctor-context';

/** After the deadline, a check has this long to report which server it was waiting for. */
const GRACE_MS = 50;

async function findingsOf(check: DoctorCheck, context: DoctorContext): Promise<DoctorFinding[]> {
  const findings: DoctorFinding[] = [];
  const note =
    (level: DoctorFinding['level']) =>
    (code: string, message: string, cure?: string): void =>
      void findings.push({ check: check.name, level, code, message, cure: cure ?? null });
  const report = { problem: note('problem'), warning: note('warning'), skipped: note('skipped') };
  const running = check.run(context, report);
  try {
    const verdict = await context
      .withinDeadline(running)
      .catch((error: unknown) => Promise.race([running, delay(GRACE_MS).then(() => Promise.reject(error))]));
    if (findings.every(({ level }) => level === 'skipped')) note('ok')('ok', verdict);
  } catch (error) {
    if (error instanceof CheckSkipped) report.skipped('skipped', error.message);
    else if (error instanceof CheckTimedOut)
      report.problem('timed_out', `It got ${error.message}.`, 'Look for a server that hangs, or raise --timeout.');
    else
      report.problem('failed', `It could not be done: ${messageOf(error)}`, 'Cure the other findings, and try again.');
  }
  return [...findings];
}

/** Runs the checks on the installation that `environment` describes. It ends at `timeoutMs`, whatever hangs. */
export async function runChecks(
  environment: Environment,
  checks: DoctorCheck[],
  timeoutMs: number,
): Promise<DoctorFinding[]> {
  const context = await DoctorContext.of(environment, timeoutMs);
  try {
    const findings = await Promise.all(checks.map((check) => findingsOf(check, context)));
    return findings.flat().map((finding) => ({ ...finding, message: context.withoutSecrets(finding.message) }));
  } finally {
    await context.close();
  }
}
