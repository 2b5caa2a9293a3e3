import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { digest } from '../../platform/crypto/digest';
import { JenkinsError } from '../jenkins-error';
import { type ParameterDefinition, VALUE_TYPES } from '../job-xml/parameter-definitions';
import { executionPath, type ExecutionRef } from '../syntax/job-name';
import { HookCalls } from './hook-calls';
import type { JenkinsHttp } from './jenkins-http';

/** A Pipeline's `input` step that waits for an answer. */
export interface PendingInput {
  id: string;
  message: string;
  ok: string;
  parameters: ParameterDefinition[];
  /** The users and groups that its `submitter:` lists. */
  submitters: string[];
  /** Identifies this pause within its execution, even among pauses with the same id and message. */
  pauseKey: string;
}

/** Whether someone with these names and groups may answer. Jenkins ignores their letter case. */
export const isSubmitter = ({ submitters }: PendingInput, names: string[]): boolean =>
  submitters.length === 0 || submitters.some((it) => names.some((name) => name.toLowerCase() === it.toLowerCase()));

/** Who answers, for the hook to name in the log and in `submitterParameter`, and the marker of the execution. */
export interface Answerer {
  by: string;
  marker: string;
}

const gateAnswer = z.object({ outcome: z.enum(['taken', 'gone', 'refused']) });

interface Definition {
  name: string;
  type?: string;
  description?: string | null;
  choices?: string[];
  defaultParameterValue?: { value?: string | boolean } | null;
}

interface InputExecution {
  id: string;
  settled?: boolean;
  input?: { message?: string; ok?: string; submitter?: string | null; parameters?: Definition[] };
}

interface FlowNode {
  id: string;
  displayName?: string;
  running?: boolean;
}

const EXECUTIONS =
  'executions[id,settled,input[message,ok,submitter,parameters[name,type,description,choices,defaultParameterValue[value]]]]';
const INPUT_NODE = 'Wait for interactive input';
const MAX_READS = 10;
/** Jenkins never shows a password's default, and accepts this text as "use the default". */
const DEFAULT_PASSWORD = '<DEFAULT>';

function readDefinition({ name, type, description, choices, defaultParameterValue }: Definition): ParameterDefinition {
  const value = defaultParameterValue?.value;
  return {
    name,
    type: VALUE_TYPES.find((known) => `${known}parameterdefinition` === type?.toLowerCase()) ?? 'other',
    description: description ?? '',
    default: value === undefined ? null : String(value),
    choices,
  };
}

/** Requests that read and answer a Pipeline's `input` steps. */
export class InputCalls {
  constructor(private readonly http: JenkinsHttp) {}

  /**
   * The waiting inputs. Of parallel inputs with one id only the first is listed, as an answer reaches only that one.
   */
  async pending(ref: ExecutionRef): Promise<PendingInput[]> {
    // The steps of a long run are many, so they are read only if an input waits.
    if ((await this.read(ref, EXECUTIONS)).executions.length === 0) return [];
    return (await this.pauses(ref))
      .filter(({ id }, index, all) => all.findIndex((other) => other.id === id) === index)
      .map(({ id, input, position }) => ({
        id,
        message: input?.message ?? '',
        ok: input?.ok ?? 'Proceed',
        parameters: (input?.parameters ?? []).map(readDefinition),
        submitters: input?.submitter?.split(',').map((name) => name.trim()) ?? [],
        pauseKey: digest(position, id, input?.message, input?.submitter),
      }));
  }

  /** The name of our user, and its groups. */
  async ownNames(): Promise<string[]> {
    const { body } = await this.http.read<{ name: string; authorities?: string[] }>('/whoAmI', 'name,authorities');
    return [body.name, ...(body.authorities ?? [])];
  }

  /** Jenkins gives an omitted parameter no default, so those are filled in here. */
  async proceed(
    ref: ExecutionRef,
    input: PendingInput,
    values: Record<string, string>,
    named?: Answerer,
  ): Promise<void> {
    const parameter = input.parameters.map(({ name, type, default: fallback }) => {
      const value =
        (Object.hasOwn(values, name) ? values[name] : fallback) ?? (type === 'password' ? DEFAULT_PASSWORD : '');
      return { name, value: type === 'boolean' ? value === 'true' : value };
    });
    if (named) return this.answerByHook({ ...ref, ...named, id: input.id, proceed: true, parameter });
    await (parameter.length > 0
      ? this.answer(ref, input, 'proceed', [['json', JSON.stringify({ parameter })]])
      : this.answer(ref, input, 'proceedEmpty'));
  }

  abort(ref: ExecutionRef, input: PendingInput, named?: Answerer): Promise<void> {
    return named
      ? this.answerByHook({ ...ref, ...named, id: input.id, proceed: false })
      : this.answer(ref, input, 'abort');
  }

  /** Fails as Jenkins' own routes do. */
  private async answerByHook(answer: object): Promise<void> {
    const { outcome } = await new HookCalls(this.http).call('gate', answer, gateAnswer).catch((error: unknown) => {
      if (!(error instanceof JenkinsError && error.status === 404)) throw error;
      throw new JenkinsError('status', 'it has restarted, and has yet to get the hook', 503, true);
    });
    if (outcome === 'gone') throw new JenkinsError('status', 'the input no longer waits', 404, true);
    if (outcome === 'refused') throw new JenkinsError('status', 'You need to be a submitter', 400, true);
  }

  /**
   * The waiting inputs, each with its position in the run. Inputs and their flow nodes are both listed in the order in
   * which they began, but their counts differ for a moment after an answer. If they can't be paired, as when Jenkins
   * answers in another language, the ids of all running nodes together serve as the position.
   */
  private async pauses(ref: ExecutionRef): Promise<(InputExecution & { position: string })[]> {
    for (let reads = 1; ; reads++) {
      const { executions, running } = await this.read(ref, `${EXECUTIONS},nodes[id,displayName,running]`);
      const nodes = running.filter(({ displayName }) => displayName === INPUT_NODE);
      const paired = nodes.length === executions.length;
      if (paired || nodes.length === 0 || reads === MAX_READS) {
        const positionOf = (index: number) => (paired ? nodes.slice(index, index + 1) : running).map(({ id }) => id);
        return executions.map((execution, index) => ({ ...execution, position: positionOf(index).join() }));
      }
      await delay(50);
    }
  }

  private async read(ref: ExecutionRef, fields: string) {
    type Shown = { actions?: ({ executions?: InputExecution[]; nodes?: FlowNode[] } | null)[] };
    const actions = (await this.http.find<Shown>(executionPath(ref), `actions[${fields}]`))?.actions ?? [];
    return {
      executions: actions.flatMap((action) => action?.executions ?? []).filter(({ settled }) => !settled),
      running: actions
        .flatMap((action) => action?.nodes ?? [])
        .filter(({ running }) => running)
        .sort((a, b) => Number(a.id) - Number(b.id)),
    };
  }

  private async answer(
    ref: ExecutionRef,
    { id }: PendingInput,
    verb: string,
    form?: [string, string][],
  ): Promise<void> {
    await this.http.post(`${executionPath(ref)}/input/${encodeURIComponent(id)}/${verb}`, { form, expect: [302] });
  }
}
