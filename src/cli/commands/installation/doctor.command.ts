import { Command } from 'nest-commander';
import type { DoctorFinding } from '../../../operations/doctor/check';
import { Failure } from '../../../platform/commands/failure';
import { SingleCommand } from '../../base-commands';
import { lowerCase, seconds } from '../../flags/flags';
import { RESULT_EXIT } from '../../result-codes';
import { Output } from '../../terminal/output';
import { counted, printable } from '../../terminal/text';

function timeLimit(text: string, flag: string): number {
  const limit = seconds(text, flag);
  if (limit < 1 || limit > 3600) throw new Failure(`${flag} must be from 1s to 1h.`);
  return limit;
}

function textOf(findings: DoctorFinding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const line = (level: string, check: string, text: string) =>
    `${level.padEnd(7)}  ${check.padEnd(width)}  ${printable(text)}`;
  return findings
    .flatMap(({ level, check, message, cure }) => [
      line(level, check, message),
      ...(cure ? [line('', '', `Cure: ${cure}`)] : []),
    ])
    .join('\n');
}

@Command({
  name: 'doctor',
  arguments: '[checks...]',
  description: 'Check the settings, the stores, the clocks and the controllers, and say how to cure what is wrong',
})
export class DoctorCommand extends SingleCommand<{ timeout: number; strict?: boolean }> {
  protected readonly usage = {
    flags: {
      '--timeout <duration>': { about: 'what has not answered by then is a problem', parse: timeLimit, initial: 10 },
      '--strict': `exit with ${RESULT_EXIT.unstable} if there are warnings`,
    },
    notes: `Run it where "jsched serve" runs, with the same settings. It needs no running scheduler, and changes nothing.
It exits with ${RESULT_EXIT.failed} if it finds a problem. docs/operating/doctor.md lists the checks.`,
    examples: ['doctor', 'doctor database redis --json'],
  };

  constructor(private readonly output: Output) {
    super();
  }

  async run(words: string[]): Promise<void> {
    const { DOCTOR_CHECKS: CHECKS } = await import('../../../operations/doctor/checks.js');
    const { runChecks: examine } = await import('../../../operations/doctor/run-checks.js');
    const [wanted, known] = [words.map(lowerCase), CHECKS.map(({ name }) => name)];
    const unknown = wanted.find((name) => !known.includes(name));
    if (unknown !== undefined) throw new Failure(`There is no check "${unknown}". There are: ${known.join(', ')}.`);
    const checks = CHECKS.filter(({ name }) => wanted.length === 0 || wanted.includes(name));

    const findings = await examine(process.env, checks, this.flags.timeout * 1000);
    const count = (level: string) => findings.filter((finding) => finding.level === level).length;
    const [problems, warnings, skipped] = [count('problem'), count('warning'), count('skipped')];
    const summary = `${counted(problems, 'problem')}, ${counted(warnings, 'warning')}${skipped ? `, ${skipped} skipped` : ''}.`;
    this.output.result({ problems, warnings, findings }, textOf(findings), summary);
    if (problems > 0) process.exitCode = RESULT_EXIT.failed;
    else if (this.flags.strict && warnings > 0) process.exitCode = RESULT_EXIT.unstable;
  }
}
