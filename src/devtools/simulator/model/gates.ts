import { submittedValues } from '../http/trigger';
import { USER } from './causes';
import type { Jenkins } from './jenkins';
import type { RunName } from './questions';
import type { PendingInput } from './run';

/* Plays `groovy/hook/parts/gates.groovy`. */

type GateAnswer = RunName & {
  id: string;
  proceed: boolean;
  by: string;
  parameter?: { name: string; value: string | boolean }[];
};

export function maySubmit({ settings: { deny } }: Jenkins, { submitter }: PendingInput): boolean {
  const listed = submitter?.split(',').some((name) => [USER, 'authenticated'].includes(name.trim().toLowerCase()));
  return submitter ? listed || !deny.includes('Overall/Administer') : !deny.includes('Job/Build');
}

export function answerGate(jenkins: Jenkins, { id, proceed, by, parameter = [], ...run }: GateAnswer): object {
  const input = [...(jenkins.hookParts.run(run)?.inputs ?? [])].find((each) => each.id === id);
  if (!input) return { outcome: 'gone' };
  const mayCancel = !proceed && !jenkins.settings.deny.includes('Job/Cancel');
  if (!mayCancel && !maySubmit(jenkins, input)) return { outcome: 'refused' };
  const values = new Map(parameter.map(({ name, value }) => [name, String(value)]));
  if (proceed) input.proceed(submittedValues(input.parameters, values), by);
  else input.abort(by);
  return { outcome: 'taken' };
}
