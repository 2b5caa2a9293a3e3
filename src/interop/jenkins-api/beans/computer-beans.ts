import { isRun } from '../../../builds/lifecycle/run-results';
import type { ControllerSlots } from '../../../insight/dashboard/slot-overview';
import type { AnswerLoader } from '../answer-loader';
import { Bean, type BeanValue } from './bean';
import { JobBeans } from './job-beans';

// Controllers as Jenkins shows its nodes, which its API calls computers.

/** Why the controller takes no builds, or null if it takes them. */
function offlineReason({ state, problem, drained, drain, paused }: ControllerSlots): string | null {
  if (state !== 'up') return problem ?? `it is ${state}`;
  return drained ? (drain?.reason ?? 'it is drained') : paused;
}

const busyOf = ({ holders, otherLoad, slots }: ControllerSlots) =>
  Math.min(
    slots,
    holders.reduce((sum, it) => sum + it.slots, otherLoad),
  );

const labelBeans = (names: string[]): Bean[] =>
  names.map((name) => new Bean(undefined, { name }, { visibility: { name: 2 } }));

/** A slot is busy with no `currentExecutable` while it holds another tenant's build, or one of the controller's own. */
function executorBeans(controller: ControllerSlots, loader: AnswerLoader): Bean[] {
  const buildInSlot = controller.holders.flatMap(({ slots, build }) => Array.from({ length: slots }, () => build));
  return Array.from({ length: controller.slots }, (_, number) => {
    const build = buildInSlot[number];
    const currentExecutable = async (): Promise<BeanValue> => {
      const run = build?.tenant === loader.tenant ? await loader.run(build.id) : undefined;
      return run && isRun(run) ? new JobBeans(loader).run(run) : null;
    };
    return new Bean(undefined, {
      currentExecutable,
      idle: number >= busyOf(controller),
      likelyStuck: false,
      number,
      progress: -1,
    });
  });
}

export function computerBean(controller: ControllerSlots, loader: AnswerLoader): Bean {
  const { name, capabilities, drained, slots } = controller;
  const reason = offlineReason(controller);
  const fields = {
    actions: [],
    assignedLabels: labelBeans(capabilities.labels),
    description: 'A controller of the fleet',
    displayName: name,
    executors: () => executorBeans(controller, loader),
    idle: busyOf(controller) === 0,
    jnlpAgent: false,
    launchSupported: false,
    manualLaunchAllowed: false,
    numExecutors: slots,
    offline: reason !== null,
    offlineCause: reason && new Bean('hudson.slaves.OfflineCause$SimpleOfflineCause', { description: reason }),
    offlineCauseReason: reason ?? '',
    oneOffExecutors: [],
    temporarilyOffline: drained,
  };
  return new Bean('hudson.slaves.SlaveComputer', fields);
}

/** As on Jenkins, a computer that is offline counts for neither sum. */
export function computerSetBean(controllers: ControllerSlots[], loader: AnswerLoader): Bean {
  const online = controllers.filter((controller) => offlineReason(controller) === null);
  const fields = {
    busyExecutors: online.reduce((sum, controller) => sum + busyOf(controller), 0),
    computer: controllers.map((controller) => computerBean(controller, loader)),
    displayName: 'Nodes',
    totalExecutors: online.reduce((sum, { slots }) => sum + slots, 0),
  };
  return new Bean('hudson.model.ComputerSet', fields, { inline: ['computer'] });
}
