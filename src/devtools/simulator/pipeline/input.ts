import { createHash } from 'node:crypto';
import { type ParameterValue, readDefinition } from '../config/parameters';
import { Interruption } from '../execution/run-thread';
import { USER } from '../model/causes';
import type { PendingInput } from '../model/run';
import { type Context, say } from './context';
import { parameterXml } from './symbols';
import { asCall, type EvaluatedCall, listOf, show, type Value } from './values';

const REJECTED = { causeClass: 'org.jenkinsci.plugins.workflow.support.steps.input.Rejection', reportAtEnd: true };

const FIRST_NODE = 100;

/** Waits for a person. One parameter gives its value, several give a map. */
export async function input(step: EvaluatedCall, context: Context): Promise<Value> {
  const { jenkins, run, thread } = context;
  const message = show(step.main('message') ?? 'Pipeline has paused and needs your input before proceeding');
  const id = step.text('id') ?? createHash('md5').update(message).digest('hex');
  const ok = step.text('ok') ?? 'Proceed';
  const parameters = listOf(step.named.get('parameters')).map(asCall).map(parameterXml).map(readDefinition);
  if (run.record.pipeline) run.record.pipeline.askedForInput = true;
  say(context, parameters.length > 0 ? 'Input requested' : `${message}\n${ok} or Abort`);

  const node = FIRST_NODE + run.inputsBegun++;
  const { values, by } = await thread.wait<{ values: ParameterValue[]; by: string }>((resolve, reject) => {
    const pending: PendingInput = {
      node,
      id: id.charAt(0).toUpperCase() + id.slice(1),
      message,
      ok,
      submitter: step.text('submitter') ?? null,
      parameters,
      proceed: (given, name = USER) => resolve({ values: given, by: name }),
      abort: (name = USER) => reject(new Interruption(`Rejected by ${name}`, 'ABORTED', 'user', REJECTED)),
    };
    run.inputs.add(pending);
    jenkins.questions.changed();
    return () => {
      run.inputs.delete(pending);
      jenkins.questions.changed();
    };
  }, 'person');
  say(context, `Approved by ${by}`);
  const answer = new Map(values.map(({ name, value }) => [name, value]));
  const submitterParameter = step.text('submitterParameter');
  if (submitterParameter) answer.set(submitterParameter, by);
  return answer.size > 1 ? answer : ([...answer.values()][0] ?? null);
}
