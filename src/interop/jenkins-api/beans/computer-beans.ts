import type { ControllerSlots } from '../../../insight/dashboard/slot-overview';
import type { AnswerLoader } from '../answer-loader';
import { isRun } from '../run-results';
import { Bean, type BeanValue } from './bean';
import { JobBeans } from './job-beans';

/** Why it takes no builds. */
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
function executorBeans(controller: ControllerSlots, reader: AnswerLoader): Bean[] {
  const held = controller.holders.flatMap(({ slots, build }) => Array.from({ length: slots }, () => build));
  return Array.from({ length: controller.slots }, (_, number) => {
    const build = held[number];
    const currentExecutable = async (): Promise<BeanValue> => {
      const run = build?.tenant === reader.tenant ? await reader.run(build.id) : undefined;
      return run && isRun(run) ? new JobBeans(reader).run(run) : null;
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

export function computerBean(controller: ControllerSlots, reader: AnswerLoader): Bean {
  const { name, capabilities, drained, slots } = controller;
  const reason = offlineReason(controller);
  const fields = {
    actions: [],
    assignedLabels: labelBeans(capabilities.labels),
    description: 'A controller of the fleet',
    displayName: name,
    executors: () => executorBeans(controller, reader),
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

/** As on Jenkins, one that is offline counts for neither sum. */
export function computerSetBean(controllers: ControllerSlots[], reader: AnswerLoader): Bean {
  const online = controllers.filter((controller) => offlineReason(controller) === null);
  const fields = {
    busyExecutors: online.reduce((sum, controller) => sum + busyOf(controller), 0),
    computer: controllers.map((controller) => computerBean(controller, reader)),
    displayName: 'Nodes',
    totalExecutors: online.reduce((sum, { slots }) => sum + slots, 0),
  };
  return new Bean('hudson.model.ComputerSet', fields, { inline: ['computer'] });
}
