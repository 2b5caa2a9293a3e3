import { JENKINS_HOME } from '../model/built-in-node';
import { USER } from '../model/causes';
import type { Jenkins } from '../model/jenkins';
import { spaceOf } from '../model/space';
import { BLANK } from './actions';
import { Bean, BeanMap } from './bean';
import type { JobBeans } from './job-beans';

/* The remote API's objects for the controller as a whole: its root, queue, node, labels and user. */

const GIB = 2 ** 30;
const NODE_DESCRIPTION = "the Jenkins controller's built-in node";

const labelsOf = ({ node }: Jenkins) =>
  node.labels.map((name) => new Bean(undefined, { name }, { visibility: { name: 2 } }));

export function rootBean(jenkins: Jenkins, jobs: JobBeans): Bean {
  const view = new Bean('hudson.model.AllView', { name: 'all', url: jobs.base }, { visibility: { '*': 2 } });
  return new Bean('hudson.model.Hudson', {
    assignedLabels: () => labelsOf(jenkins),
    mode: 'NORMAL',
    nodeDescription: NODE_DESCRIPTION,
    nodeName: '',
    numExecutors: jenkins.settings.executors,
    description: 'A simulated Jenkins. It runs no code.',
    jobs: () => jobs.children(undefined),
    overallLoad: BLANK,
    primaryView: view,
    quietDownReason: jenkins.quietDown?.reason ?? null,
    quietingDown: jenkins.quietDown !== undefined,
    slaveAgentPort: -1,
    unlabeledLoad: new Bean('jenkins.model.UnlabeledLoadStatistics'),
    url: null,
    useCrumbs: true,
    useSecurity: true,
    views: [view],
  });
}

export function queueBean({ queue }: Jenkins, jobs: JobBeans): Bean {
  const fields = { discoverableItems: [], items: () => queue.list().map((item) => jobs.queueItem(item)) };
  return new Bean('hudson.model.Queue', fields, { inline: ['items'] });
}

/** An offline node counts for neither number, even while it finishes its builds. */
function executorCounts({ node, settings }: Jenkins, counted: boolean) {
  const online = counted && !node.offline;
  return { busyExecutors: online ? node.busyExecutors.size : 0, totalExecutors: online ? settings.executors : 0 };
}

export function computerSetBean(jenkins: Jenkins, jobs: JobBeans): Bean {
  const fields = { ...executorCounts(jenkins, true), computer: [computerBean(jenkins, jobs)], displayName: 'Nodes' };
  return new Bean('hudson.model.ComputerSet', fields, { inline: ['computer'] });
}

export function labelBean(jenkins: Jenkins, name: string): Bean {
  const counts = executorCounts(jenkins, jenkins.node.matches(name));
  const idleExecutors = counts.totalExecutors - counts.busyExecutors;
  const offline = counts.totalExecutors === 0;
  return new Bean('hudson.model.labels.LabelAtom', { ...counts, idleExecutors, name, offline });
}

export function computerBean(jenkins: Jenkins, jobs: JobBeans): Bean {
  const { node, runs, settings } = jenkins;
  const busy = [...node.busyExecutors];
  const flyweights = [...runs.active].filter(({ job }) => job.flyweight);
  const executor = (number: number, idle: boolean, currentExecutable: () => Bean | null) =>
    new Bean(undefined, { currentExecutable, idle, likelyStuck: false, number, progress: -1 });
  const executors = Array.from({ length: Math.max(settings.executors, busy.length) }, (_, number) => {
    const { run, part } = busy[number] ?? {};
    return executor(number, number >= busy.length, () => (part ? jobs.part(part) : run ? jobs.run(run) : null));
  });
  const offlineCause =
    node.offline &&
    new Bean('hudson.slaves.OfflineCause$UserCause', {
      timestamp: node.offline.since,
      description: `Disconnected by ${USER} : ${node.offline.reason}`,
    });
  const fields = {
    actions: [],
    assignedLabels: () => labelsOf(jenkins),
    description: NODE_DESCRIPTION,
    displayName: 'Built-In Node',
    executors,
    icon: 'symbol-computer',
    iconClassName: 'symbol-computer',
    idle: flyweights.length === 0 && busy.every(({ part }) => part?.run.finished),
    jnlpAgent: false,
    launchSupported: true,
    loadStatistics: new Bean('hudson.model.Label$1'),
    manualLaunchAllowed: true,
    monitorData: () => monitorData(jenkins),
    numExecutors: settings.executors,
    offline: node.offline !== undefined,
    offlineCause: offlineCause ?? null,
    offlineCauseReason: node.offline?.reason ?? '',
    oneOffExecutors: flyweights.map((run) => executor(-1, false, () => jobs.run(run))),
    temporarilyOffline: node.offline !== undefined,
  };
  return new Bean('hudson.model.Hudson$MasterComputer', fields, { inline: ['monitorData'] });
}

function monitorData({ machine, settings, startedAt: timestamp }: Jenkins): BeanMap {
  if (settings.deny.includes('Agent/Connect')) return new BeanMap({});
  const monitors = 'hudson.node_monitors';
  const { free: size, total: totalSize } = spaceOf(machine);
  const marks = { threshold: GIB, totalSize, warningThreshold: 2 * GIB };
  const space = { size, ...(machine.settings.traits.reportsDiskSize && marks) };
  const disk = (path: string) =>
    new Bean(`${monitors}.DiskSpaceMonitorDescriptor$DiskSpace`, { timestamp, path, ...space });
  return new BeanMap({
    [`${monitors}.SwapSpaceMonitor`]: new Bean(`${monitors}.SwapSpaceMonitor$MemoryUsage2`, {
      availablePhysicalMemory: 12 * GIB,
      availableSwapSpace: 0,
      totalPhysicalMemory: 16 * GIB,
      totalSwapSpace: 0,
    }),
    [`${monitors}.TemporarySpaceMonitor`]: disk('/tmp'),
    [`${monitors}.DiskSpaceMonitor`]: disk(JENKINS_HOME),
    [`${monitors}.ArchitectureMonitor`]: 'Linux (amd64)',
    [`${monitors}.ResponseTimeMonitor`]: new Bean(`${monitors}.ResponseTimeMonitor$Data`, { timestamp, average: 0 }),
    [`${monitors}.ClockMonitor`]: new Bean('hudson.util.ClockDifference', { diff: 0 }),
  });
}

export function whoAmIBean(known: boolean): Bean {
  const name = known ? USER : 'anonymous';
  const authorities = [known ? 'authenticated' : 'anonymous'];
  return new Bean('hudson.security.WhoAmI', { anonymous: !known, authenticated: true, authorities, name });
}

export function userBean(base: string, description: string | null): Bean {
  const fields = { absoluteUrl: `${base}user/${USER}`, description, fullName: USER, id: USER, property: [] };
  return new Bean('hudson.model.User', fields);
}
