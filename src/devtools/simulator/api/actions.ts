import { visibleTo } from '../../../jenkins/syntax/api-tree';
import { type ParameterDefinition, type ParameterValue, takesFile, valueOf } from '../config/parameters';
import { type Cause, describeCause, USER } from '../model/causes';
import { type Checkout, NODE_BLOCK_ID, type PendingInput, type Run } from '../model/run';
import { Bean, BeanMap } from './bean';

/* The `actions` of runs and queue items in the remote API: parameters, causes, checkouts and inputs. */

/** An action that exports nothing. Clients must pick actions by content, never by position. */
export const BLANK = new Bean(undefined);

function parameterBean({ type, name, value, file }: ParameterValue): Bean {
  const fields = { name, value: type === 'Password' || file ? undefined : value };
  return new Bean(`hudson.model.${type}ParameterValue`, fields, { visibility: { name: 3, value: 4 } });
}

export function definitionBean(definition: ParameterDefinition): Bean {
  const { className, description, name, type, choices } = definition;
  const defaultParameterValue = takesFile(definition) ? null : parameterBean(valueOf(definition));
  const fields = { defaultParameterValue, description, name, type: `${type}ParameterDefinition`, choices };
  return new Bean(className, fields, visibleTo(3));
}

function causeBean(cause: Cause): Bean {
  const bean = (type: string, fields = {}) =>
    new Bean(type, { shortDescription: describeCause(cause), ...fields }, visibleTo(3));
  if (cause.kind === 'user') return bean('hudson.model.Cause$UserIdCause', { userId: USER, userName: USER });
  if (cause.kind === 'timer') return bean('hudson.triggers.TimerTrigger$TimerTriggerCause');
  return bean('hudson.model.Cause$RemoteCause', { addr: cause.address, note: cause.note });
}

export function parametersAction(values: ParameterValue[] | undefined, type = 'hudson.model.ParametersAction'): Bean[] {
  return values ? [new Bean(type, { parameters: () => values.map(parameterBean) }, visibleTo(2))] : [];
}

export function triggerActions(parameters: ParameterValue[] | undefined, causes: Cause[]): Bean[] {
  const action = new Bean('hudson.model.CauseAction', { causes: () => causes.map(causeBean) }, visibleTo(2));
  const actions = [...parametersAction(parameters), ...(causes.length > 0 ? [action] : [])];
  return causes[0]?.kind === 'timer' ? actions.reverse() : actions;
}

/** The actions of a configuration of a matrix, which inherits the parameters and not the cause. */
export function configurationActions({ job, record }: Run): Bean[] {
  const upstream = {
    shortDescription: `Started by upstream project "${job.fullName}" build number ${record.number}`,
    upstreamBuild: record.number,
    upstreamProject: job.fullName,
    upstreamUrl: job.path,
  };
  const causes = [new Bean('hudson.model.Cause$UpstreamCause', upstream, visibleTo(3))];
  return [
    ...parametersAction(record.parameters, 'hudson.matrix.MatrixChildParametersAction'),
    new Bean('hudson.model.CauseAction', { causes }, visibleTo(2)),
    BLANK,
  ];
}

export function runActions(run: Run): Bean[] {
  const { parameters, causes, checkouts, interruption, pipeline, number } = run.record;
  const actions = [...triggerActions(parameters, causes), ...checkouts.map((each) => buildData(each, number))];
  if (interruption) {
    const cause = new Bean(interruption.causeClass, { shortDescription: interruption.description }, visibleTo(3));
    actions.push(new Bean('jenkins.model.InterruptedBuildAction', { causes: [cause] }));
  }
  if (pipeline?.askedForInput) actions.push(inputAction([...run.inputs]));
  if (pipeline) actions.push(BLANK, flowGraph(run));
  return [...actions, BLANK];
}

/** Shows the waiting inputs, and the first `node` block under the id that it has at the top of a script. */
function flowGraph({ record, inputs }: Run): Bean {
  const waiting = [...inputs].map(
    ({ node }) =>
      new Bean('org.jenkinsci.plugins.workflow.cps.nodes.StepAtomNode', {
        id: String(node),
        displayName: 'Wait for interactive input',
        running: true,
      }),
  );
  const step = new Bean('org.jenkinsci.plugins.workflow.cps.nodes.StepStartNode', {
    id: NODE_BLOCK_ID,
    displayName: 'Allocate node : Start',
  });
  return new Bean(
    'org.jenkinsci.plugins.workflow.job.views.FlowGraphAction',
    { nodes: [...(record.workspace ? [step] : []), ...waiting] },
    visibleTo(0),
  );
}

function buildData({ url, branch, sha }: Checkout, buildNumber: number): Bean {
  const name = branch === 'detached' ? branch : `refs/remotes/${branch}`;
  const branches = [new Bean(undefined, { SHA1: sha, name }, visibleTo(999))];
  const revision = new Bean(undefined, { SHA1: sha, branch: branches }, visibleTo(999));
  const build = { buildNumber, buildResult: null, marked: revision, revision };
  const fields = {
    buildsByBranchName: new BeanMap({ [name]: new Bean('hudson.plugins.git.util.Build', build, visibleTo(999)) }),
    lastBuiltRevision: revision,
    remoteUrls: [url],
    scmName: '',
  };
  return new Bean('hudson.plugins.git.util.BuildData', fields, visibleTo(999));
}

function inputAction(inputs: PendingInput[]): Bean {
  const executions = inputs.map(({ id, message, ok, submitter, parameters }) => {
    const step = {
      cancel: 'Abort',
      id,
      message,
      ok,
      parameters: parameters.map(definitionBean),
      submitter,
      submitterParameter: null,
    };
    return new Bean(
      undefined,
      { displayName: message, id, input: new Bean(undefined, step, visibleTo(2)), settled: false },
      visibleTo(2),
    );
  });
  const fields = {
    displayName: inputs.length > 0 ? 'Paused for Input' : null,
    executions,
    waitingForInput: inputs.length > 0,
  };
  return new Bean('org.jenkinsci.plugins.workflow.support.steps.input.InputAction', fields);
}
