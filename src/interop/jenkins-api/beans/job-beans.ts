import { fileNameOf } from '../../../builds/artifacts/artifacts.service';
import type { BuildDto } from '../../../builds/lifecycle/builds.dto';
import { ballColor, stabilityReport } from '../../../jenkins/client/status-icons';
import type { JobKind } from '../../../jenkins/job-xml/facts/job-facts';
import { jobXmlThreads } from '../../../jenkins/job-xml/job-xml-threads';
import { visibleTo } from '../../../jenkins/syntax/api-tree';
import { leafNameOf } from '../../../jenkins/syntax/job-name';
import type { Job } from '../../../jobs/job.entity';
import { isSerial } from '../../../jobs/versions/job-version.entity';
import type { AnswerLoader } from '../answer-loader';
import { type Item, itemPathOf } from '../item-tree';
import { isRun, PERMALINKS, RESULT_OF, SCHEDULER_ONLY_STATUSES } from '../run-results';
import { ABOVE_ALL_IDS, type Run, runNamed } from '../run.queries';
import { actionsOf, parametersProperty, parametersText } from './action-beans';
import { Bean, type BeanValue, LazyList, once } from './bean';

const NEWEST_BUILDS = 100;
const FOLDER_CLASS = 'com.cloudbees.hudson.plugins.folder.Folder';
const CLASSES: Record<JobKind, { job: string; run: string }> = {
  freestyle: { job: 'hudson.model.FreeStyleProject', run: 'hudson.model.FreeStyleBuild' },
  maven: { job: 'hudson.maven.MavenModuleSet', run: 'hudson.maven.MavenModuleSetBuild' },
  matrix: { job: 'hudson.matrix.MatrixProject', run: 'hudson.matrix.MatrixBuild' },
  pipeline: {
    job: 'org.jenkinsci.plugins.workflow.job.WorkflowJob',
    run: 'org.jenkinsci.plugins.workflow.job.WorkflowRun',
  },
};

/** A rule holds it back, where others wait for a controller. */
const BLOCKED = ['held', 'job_disabled', 'job_running', 'group_full', 'group_order', 'paused', 'tenant_cap'];
/** No controller could take it. */
const STUCK = /^(no_match|no_controller|other_tenants|too_few_slots|missing_)/;

const spelledOut = (name: string) => name.replaceAll('/', ' » ');

/** Folders, jobs, builds and queue items, with the fields and the visibility that Jenkins gives them. */
export class JobBeans {
  constructor(private readonly reader: AnswerLoader) {}

  children(folder: Item): BeanValue {
    const { items, tenant } = this.reader;
    return async () => (await items.children(tenant, folder)).map((item) => this.item(item));
  }

  allView(folder: Item): Bean {
    const fields = {
      description: null,
      jobs: this.children(folder),
      name: folder.name ? 'All' : 'all',
      property: [],
      url: this.reader.base + itemPathOf(folder.name),
    };
    return new Bean('hudson.model.AllView', fields, { visibility: { name: 2, url: 2 } });
  }

  item(item: Item): BeanValue {
    const { items, versions, tenant, base } = this.reader;
    const { name, job } = item;
    return async () => {
      const settings = once(async () => jobXmlThreads.run(tenant, 'settingsOf', await items.configXml(tenant, item)));
      const displayName = async () => (await settings()).displayName || leafNameOf(name);
      const version = job && (await versions.get(job.versionId));
      const fields = {
        actions: () => (version ? parametersProperty(version) : []),
        description: async () => (await settings()).description,
        displayName,
        displayNameOrNull: async () => (await settings()).displayName || null,
        fullDisplayName: async () => spelledOut(name.slice(0, -leafNameOf(name).length)) + (await displayName()),
        fullName: name,
        name: leafNameOf(name),
        url: base + itemPathOf(name),
        ...(job ? await this.jobFields(job) : this.folderFields(item)),
      };
      const visibility = { name: 999, url: 999, color: 2, allBuilds: -2 };
      return new Bean(version ? CLASSES[version.facts.kind].job : FOLDER_CLASS, fields, {
        visibility,
        inline: ['property'],
      });
    };
  }

  private folderFields(folder: Item): Record<string, BeanValue> {
    const view = this.allView(folder);
    return { healthReport: [], jobs: this.children(folder), primaryView: view, views: [view] };
  }

  private async jobFields(job: Job): Promise<Record<string, BeanValue>> {
    const { items, runs, versions } = this.reader;
    const version = await versions.get(job.versionId);
    const latest = () => this.reader.latest(job.id);
    const named = async (permalink: string) => runNamed(await latest(), permalink);
    const waiting = once(async () => (await latest()).waiting());
    const newest = (most: number) =>
      new LazyList(async (from, count) => {
        const found = from < most ? await runs.before(job.id, ABOVE_ALL_IDS, from, Math.min(count, most - from)) : [];
        return found.map((run) => this.run(run));
      });
    const linked = (end: 'upstream' | 'downstream') => async () =>
      (await items.linked(job, end)).map((it) => this.item(it));
    const permalinks = Object.keys(PERMALINKS).map((name) => [name, async () => this.run(await named(name))] as const);
    return {
      allBuilds: newest(Infinity),
      buildable: !job.disabled,
      builds: newest(NEWEST_BUILDS),
      color: async () => {
        const [last, completed] = [await named('lastBuild'), await named('lastCompletedBuild')];
        return ballColor(completed && RESULT_OF[completed.status], Boolean(job.disabled), last?.finishedAt === null);
      },
      firstBuild: async () => this.run(await runs.after(job.id, 0)),
      healthReport: async () => {
        const judged = await runs.forHealthReport(job.id);
        const failed = judged.filter(({ status }) => RESULT_OF[status] === 'FAILURE').length;
        return judged.length > 0 ? [new Bean(undefined, stabilityReport(failed, judged.length), visibleTo(2))] : [];
      },
      inQueue: async () => Boolean(await waiting()),
      keepDependencies: false,
      ...Object.fromEntries(permalinks),
      nextBuildNumber: job.nextNumber,
      property: () => parametersProperty(version),
      queueItem: async () => this.queueItem(await waiting()),
      concurrentBuild: !isSerial(version),
      disabled: Boolean(job.disabled),
      ...(version.facts.kind === 'pipeline'
        ? { resumeBlocked: version.policy.onLoss === 'rerun' }
        : {
            downstreamProjects: linked('downstream'),
            labelExpression: version.facts.assignedNode,
            upstreamProjects: linked('upstream'),
          }),
    };
  }

  run(run: Run | undefined): BeanValue {
    if (!run) return null;
    const { reader } = this;
    const { id, jobId, number, status, finishedAt } = run;
    const timestamp = (run.startedAt ?? run.createdAt).getTime();
    return async () => {
      const job = await reader.job(jobId);
      const { kind } = (await reader.versions.get(job.versionId)).facts;
      const detail = once(() => reader.build(id));
      const fields = {
        actions: async () => actionsOf(...(await detail())),
        artifacts: async () => (await reader.artifacts(id)).map(artifactBean),
        building: !finishedAt,
        description: async () =>
          SCHEDULER_ONLY_STATUSES.includes(status) ? describeEnding((await detail())[0]) : null,
        displayName: `#${number}`,
        duration: finishedAt && run.startedAt ? finishedAt.getTime() - timestamp : 0,
        estimatedDuration: async () => Math.round((await reader.records.get(jobId)).meanMs ?? -1),
        executor: finishedAt ? null : new Bean(undefined),
        fullDisplayName: `${spelledOut(job.name)} #${number}`,
        id: String(number),
        inProgress: !finishedAt,
        keepLog: async () => (await detail())[0].keepForever,
        number,
        queueId: id,
        result: RESULT_OF[status],
        timestamp,
        url: `${reader.base}${itemPathOf(job.name)}${number}/`,
        ...(kind === 'pipeline'
          ? {
              nextBuild: async () => this.run(await reader.next(run)),
              previousBuild: async () => this.run(await reader.previous(run)),
            }
          : { builtOn: async () => (await detail())[0].attempts.at(-1)?.controller ?? '' }),
      };
      return new Bean(CLASSES[kind].run, fields, { visibility: { number: 2, url: 2 } });
    };
  }

  /** A build's id is that of its item. */
  queueItem(run: Run | undefined): BeanValue {
    if (!run) return null;
    const { id, jobId, createdAt } = run;
    return async () => {
      const [build, version] = await this.reader.build(id);
      const left = isRun(run) || run.finishedAt !== null;
      const { reason = '', message = 'it is starting' } = build.waiting ?? {};
      const blocked = !left && BLOCKED.includes(reason);
      const fields = {
        actions: () => actionsOf(build, version),
        blocked,
        buildable: !left && !blocked,
        id,
        inQueueSince: createdAt.getTime(),
        params: () => parametersText(build, version),
        stuck: !left && STUCK.test(reason),
        task: async () => this.item(await this.reader.job(jobId).then((job) => ({ name: job.name, job }))),
        url: `queue/item/${id}/`,
        why: left ? null : message,
        ...(left
          ? { cancelled: !isRun(run), executable: isRun(run) ? this.run(run) : null }
          : {
              buildableStartMilliseconds: createdAt.getTime(),
              pending: blocked ? undefined : run.status === 'starting',
            }),
      };
      return new Bean(
        `hudson.model.Queue$${left ? 'Left' : blocked ? 'Blocked' : 'Buildable'}Item`,
        fields,
        visibleTo(999),
      );
    };
  }
}

/** What Jenkins' result leaves unsaid. */
export const describeEnding = ({ status, reason }: Pick<BuildDto, 'status' | 'reason'>): string =>
  `The build ended as "${status}"${reason ? `: ${reason}` : ''}.`;

const artifactBean = (relativePath: string) =>
  new Bean(
    undefined,
    { displayPath: fileNameOf(relativePath), fileName: fileNameOf(relativePath), relativePath },
    visibleTo(3),
  );
