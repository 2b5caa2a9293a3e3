import { posix } from 'node:path';
import { ballColor, HEALTH_BUILDS, stabilityReport } from '../../../jenkins/client/status-icons';
import { PARAMETERS_PROPERTY, readDefinition } from '../config/parameters';
import { className } from '../config/plugins';
import { child, childrenOf, textOf, type XmlElement } from '../config/xml';
import type { RunPart } from '../model/built-in-node';
import { estimatedDuration, findRun, PERMALINKS } from '../model/history';
import { DISABLE_RESUME, type Item } from '../model/item';
import type { Jenkins } from '../model/jenkins';
import type { QueueItem } from '../model/queue';
import type { Run } from '../model/run';
import { BLANK, configurationActions, definitionBean, runActions, triggerActions } from './actions';
import { Bean, type Fields, List } from './bean';

const PLACEHOLDER = 'org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$PlaceholderTask';
const NEWEST_BUILDS = 100;

const QUEUE_CLASSES = { waiting: 'Waiting', blocked: 'Blocked', buildable: 'Buildable', left: 'Left' };

/** Jobs, runs and queue items, with URLs under the address that the client used. */
export class JobBeans {
  constructor(
    private readonly jenkins: Jenkins,
    /** With a last slash. */
    readonly base: string,
  ) {}

  children(parent: Item | undefined): List {
    const items = this.jenkins.settings.deny.includes('Job/Read') ? [] : this.jenkins.items.list(parent);
    return new List(items.length, (index) => items[index] && this.item(items[index]));
  }

  item(item: Item, path = item.path): Bean {
    const fields = {
      actions: () => [...item.properties.filter(isParameters).slice(0, 1).map(propertyBean), BLANK, BLANK],
      description: textOf(item.config, 'description') ?? null,
      displayName: item.displayName,
      displayNameOrNull: textOf(item.config, 'displayName') || null,
      fullDisplayName: item.fullDisplayName,
      fullName: item.fullName,
      name: item.name,
      url: this.base + path,
      ...(item.kind.name === 'folder' ? { jobs: () => this.children(item) } : this.jobFields(item)),
    };
    const visibility = { name: 999, url: 999, color: 2, allBuilds: -2 };
    return new Bean(item.kind.itemClass, fields, { visibility, inline: ['property'] });
  }

  private jobFields(job: Item): Fields {
    const { queue } = this.jenkins;
    const { runs } = job;
    const link = (run: Run | undefined) => (run ? this.run(run) : null);
    const newest = (limit: number) => new List(Math.min(limit, runs.length), (index) => link(runs.at(-1 - index)));
    const permalinks = Object.keys(PERMALINKS).map((name) => [name, () => link(findRun(job, name))] as const);
    const projectFields = () => ({
      downstreamProjects: [],
      labelExpression: job.label || null,
      scm: new Bean(className(child(job.config, 'scm') ?? job.config)),
      upstreamProjects: [],
    });
    return {
      allBuilds: newest(Infinity),
      buildable: job.buildable,
      builds: newest(NEWEST_BUILDS),
      color: () => colorOf(job),
      firstBuild: () => link(runs[0]),
      healthReport: () => healthOf(job),
      inQueue: () => queue.itemsOf(job).length > 0,
      keepDependencies: false,
      ...Object.fromEntries(permalinks),
      nextBuildNumber: () => job.nextBuildNumber,
      property: () => job.properties.map(propertyBean),
      queueItem: () => queue.itemsOf(job).map((item) => this.queueItem(item))[0] ?? null,
      concurrentBuild: job.concurrent,
      disabled: job.disabled,
      ...(job.kind.name === 'pipeline'
        ? { resumeBlocked: job.property(DISABLE_RESUME) !== undefined }
        : projectFields()),
    };
  }

  run(run: Run): Bean {
    const { job, record } = run;
    const neighbour = (offset: number) => () => {
      const other = job.runs[job.runs.indexOf(run) + offset];
      return other ? this.run(other) : null;
    };
    const ofKind =
      job.kind.name === 'pipeline'
        ? { changeSets: [], nextBuild: neighbour(1), previousBuild: neighbour(-1) }
        : { builtOn: '', changeSet: new Bean('hudson.scm.EmptyChangeLogSet', { items: [], kind: null }) };
    const fields = {
      actions: () => runActions(run),
      artifacts: () => Object.keys(record.artifacts).sort().map(artifactBean),
      building: record.building,
      description: record.description,
      displayName: `#${run.number}`,
      duration: record.duration,
      estimatedDuration: () => estimatedDuration(job),
      executor: run.finished ? null : BLANK,
      fullDisplayName: `${job.fullDisplayName} #${run.number}`,
      id: String(run.number),
      inProgress: record.inProgress,
      keepLog: record.keepLog === true,
      number: run.number,
      queueId: record.queueId,
      result: record.result,
      timestamp: record.timestamp,
      url: this.base + run.path,
      ...ofKind,
      culprits: [],
    };
    return new Bean(job.kind.runClass, fields, { visibility: { number: 2, url: 2 }, inline: ['changeSet'] });
  }

  /** What an executor shows while it runs a `node` block or a configuration of a matrix. */
  part({ run, configuration }: RunPart): Bean {
    const { job, number, record } = run;
    if (configuration === undefined) {
      const name = `part of ${job.fullDisplayName} #${number}`;
      const fields = { displayName: name, fullDisplayName: name, number, timestamp: record.timestamp };
      return new Bean(`${PLACEHOLDER}$PlaceholderExecutable`, { ...fields, url: this.base + run.path });
    }
    const { fields, exposure } = this.run(run);
    const own = { actions: configurationActions(run), url: `${this.base}${job.path}${configuration}/${number}/` };
    return new Bean('hudson.matrix.MatrixRun', { ...fields, ...own }, exposure);
  }

  queueItem(item: QueueItem): Bean {
    const { queue } = this.jenkins;
    const { id, stage, parameters = [], part } = item;
    const executable = () => (part && !item.cancelled ? this.part(part) : item.run ? this.run(item.run) : null);
    const ofStage = {
      waiting: { timestamp: item.dueAt },
      blocked: { buildableStartMilliseconds: item.dueAt },
      buildable: { buildableStartMilliseconds: item.dueAt, pending: false },
      left: { cancelled: item.cancelled ?? false, executable },
    };
    const fields = {
      actions: () =>
        part?.configuration ? configurationActions(part.run) : triggerActions(item.parameters, item.causes),
      blocked: stage === 'blocked',
      buildable: stage === 'buildable',
      id,
      inQueueSince: item.since,
      params: () => parameters.map((p) => `\n${p.name}=${p.type === 'Password' ? '****' : p.value}`).join(''),
      stuck: () => queue.isStuck(item),
      task: () => (part ? this.partTask(part) : this.item(item.job)),
      url: `queue/item/${id}/`,
      why: () => queue.why(item),
      ...ofStage[stage],
    };
    return new Bean(`hudson.model.Queue$${QUEUE_CLASSES[stage]}Item`, fields, { visibility: { '*': 999 } });
  }

  private partTask({ run, configuration }: RunPart): Bean {
    if (configuration === undefined) {
      return new Bean(PLACEHOLDER, { name: `part of ${run.job.fullDisplayName} #${run.number}`, url: run.path });
    }
    const fields = { name: configuration, url: `${this.base}${run.job.path}${configuration}/` };
    return new Bean('hudson.matrix.MatrixConfiguration', fields, { visibility: { '*': 999 } });
  }
}

const isParameters = ({ name }: XmlElement) => name === PARAMETERS_PROPERTY;

function propertyBean(property: XmlElement): Bean {
  if (!isParameters(property)) return new Bean(property.name);
  const parameterDefinitions = childrenOf(property, 'parameterDefinitions').map(readDefinition).map(definitionBean);
  return new Bean(property.name, { parameterDefinitions }, { visibility: { '*': 2 } });
}

function artifactBean(relativePath: string): Bean {
  const fileName = posix.basename(relativePath);
  return new Bean(undefined, { displayPath: fileName, fileName, relativePath }, { visibility: { '*': 3 } });
}

const colorOf = (job: Item) =>
  ballColor(findRun(job, 'lastCompletedBuild')?.record.result, job.disabled, job.runs.at(-1)?.finished === false);

function healthOf(job: Item): Bean[] {
  const judged = job.runs.filter((run) => PERMALINKS.lastSuccessfulBuild(run) || PERMALINKS.lastFailedBuild(run));
  const recent = judged.slice(-HEALTH_BUILDS);
  const failed = recent.filter(PERMALINKS.lastFailedBuild).length;
  return recent.length > 0
    ? [new Bean(undefined, stabilityReport(failed, recent.length), { visibility: { '*': 2 } })]
    : [];
}
