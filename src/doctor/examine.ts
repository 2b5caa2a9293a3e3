import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../platform/logging/log';
import type { Environment } from '../platform/config/settings';
import { type Check, type Finding, Skipped, TimedOut } from './check';
import { Patient } from './patient';

/** After the deadline, for a check to say which of its subjects it was waiting for. */
const LAST_WORDS_MS = 50;

async function findingsOf(check: Check, patient: Patient): Promise<Finding[]> {
  const findings: Finding[] = [];
  const note =
    (level: Finding['level']) =>
    (code: string, message: string, cure?: string): void =>
      void findings.push({ check: check.name, level, code, message, cure: cure ?? null });
  const notes = { problem: note('problem'), warning: note('warning'), skipped: note('skipped') };
  const running = check.run(patient, notes);
  try {
    const verdict = await patient
      .inTime(running)
      .catch((error: unknown) => Promise.race([running, delay(LAST_WORDS_MS).then(() => Promise.reject(error))]));
    if (findings.every(({ level }) => level === 'skipped')) note('ok')('ok', verdict);
  } catch (error) {
    if (error instanceof Skipped) notes.skipped('skipped', error.message);
    else if (error instanceof TimedOut)
      notes.problem('timed_out', `It got ${error.message}.`, 'Look for a server that hangs, or raise --timeout.');
    else
      notes.problem('failed', `It could not be done: ${messageOf(error)}`, 'Cure the other findings, and try again.');
  }
  return [...findings];
}

/** Runs the checks on the installation that `environment` describes. It ends at `timeoutMs`, whatever hangs. */
export async function examine(environment: Environment, checks: Check[], timeoutMs: number): Promise<Finding[]> {
  const patient = await Patient.of(environment, timeoutMs);
  try {
    const findings = await Promise.all(checks.map((check) => findingsOf(check, patient)));
    return findings.flat().map((finding) => ({ ...finding, message: patient.withoutSecrets(finding.message) }));
  } finally {
    await patient.close();
  }
}
