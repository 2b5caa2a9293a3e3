import { fileNameOf } from '../../../builds/artifacts/artifacts.service';
import type { BuildDto } from '../../../builds/lifecycle/builds.dto';
import { isRun, PERMALINKS, RESULT_OF, SCHEDULER_ONLY_STATUSES } from '../../../builds/lifecycle/run-results';
import { ballColor, stabilityReport } from '../../../jenkins/client/status-icons';
import type { JobKind } from '../../../jenkins/job-xml/facts/job-facts';
import { jobXmlThreads } from '../../../jenkins/job-xml/job-xml-threads';
import { visibleTo } from '../../../jenkins/syntax/api-tree';
import { leafNameOf } from '../../../jenkins/syntax/job-name';
import type { Job } from '../../../jobs/job.entity';
import { isSerial } from '../../../jobs/versions/order-of-version';
import type { AnswerLoader } from '../answer-loader';
import { type Item, itemOfJob, itemPathOf } from '../item-tree';
import { type Run, runNamed } from '../run.queries';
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

/** The waiting reasons where a rule holds the build back. For any other reason it waits for a controller. */
const BLOCKED_REASONS = ['held', 'job_disabled', 'job_running', 'group_full', 'group_order', 'paused', 'tenant_cap'];
/** The waiting reasons where no controller could ever take the build. */
const STUCK_REASONS = /^(no_match|no_controller|other_tenants|too_few_slots|node_not_set_up|missing_)/;

const displayPathOf = (name: string) => name.replaceAll('/', ' » ');

/**
 * Makes the beans of folders, jobs, builds and queue items, with the fields and the visibility that Jenkins gives them.
 */
export class JobBeans {
  constructor(private readonly loader: AnswerLoader) {}

  children(folder: Item): BeanValue {
    return async () => (await this.loader.children(folder)).map((item) => this.item(item));
  }

  allView(folder: Item): Bean {
    const fields = {
      description: null,
      jobs: this.children(folder),
      name: folder.name ? 'All' : 'all',
      property: [],
      url: this.loader.base + itemPathOf(folder.name),
    };
    return new Bean('hudson.model.AllView', fields, { visibility: { name: 2, url: 2 } });
  }

  item(item: Item): BeanValue {
    const { loader } = this;
    const { name, job } = item;
    return async () => {
      const settings = once(async () => jobXmlThreads.run(loader.tenant, 'settingsOf', await loader.configXml(item)));
      const displayName = async () => (await settings()).displayName || leafNameOf(name);
      const version = job && (await loader.versionOf(job));
      const fields = {
        actions: () => (version ? parametersProperty(version) : []),
        description: async () => (await settings()).description,
        displayName,
        displayNameOrNull: async () => (await settings()).displayName || null,
        fullDisplayName: async () => displayPathOf(name.slice(0, -leafNameOf(name).length)) + (await displayName()),
        fullName: name,
        name: leafNameOf(name),
        url: loader.base + itemPathOf(name),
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
    const { loader } = this;
    const version = await loader.versionOf(job);
    const latest = () => loader.latest(job.id);
    const named = async (permalink: string) => runNamed(await latest(), permalink);
    const waiting = once(async () => (await latest()).waiting());
    const newest = (most: number) =>
      new LazyList(async (from, count) => {
        const found = from < most ? await loader.newestRuns(job.id, from, Math.min(count, most - from)) : [];
        return found.map((run) => this.run(run));
      });
    const linked = (end: 'upstream' | 'downstream') => async () =>
      (await loader.linked(job, end)).map((it) => this.item(it));
    const permalinks = Object.keys(PERMALINKS).map((name) => [name, async () => this.run(await named(name))] as const);
    return {
      allBuilds: newest(Infinity),
      buildable: !job.disabled,
      builds: newest(NEWEST_BUILDS),
      color: async () => {
        const [last, completed] = [await named('lastBuild'), await named('lastCompletedBuild')];
        return ballColor(completed && RESULT_OF[completed.status], job.disabled, last?.finishedAt === null);
      },
      firstBuild: async () => this.run(await loader.firstRun(job.id)),
      healthReport: async () => {
        const rated = await loader.runsForHealthReport(job.id);
        const failed = rated.filter(({ status }) => RESULT_OF[status] === 'FAILURE').length;
        return rated.length > 0 ? [new Bean(undefined, stabilityReport(failed, rated.length), visibleTo(2))] : [];
      },
      inQueue: async () => Boolean(await waiting()),
      keepDependencies: false,
      ...Object.fromEntries(permalinks),
      nextBuildNumber: job.nextNumber,
      property: () => parametersProperty(version),
      queueItem: async () => this.queueItem(await waiting()),
      concurrentBuild: !isSerial(version),
      disabled: job.disabled,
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
    const { loader } = this;
    const { id, jobId, number, status, finishedAt } = run;
    const timestamp = (run.startedAt ?? run.createdAt).getTime();
    return async () => {
      const job = await loader.job(jobId);
      const { kind } = (await loader.versionOf(job)).facts;
      const detail = once(() => loader.build(id));
      const fields = {
        actions: async () => actionsOf(...(await detail())),
        artifacts: async () => (await loader.artifacts(id)).map(artifactBean),
        building: !finishedAt,
        description: async () =>
          SCHEDULER_ONLY_STATUSES.includes(status) ? describeEnding((await detail())[0]) : null,
        displayName: `#${number}`,
        duration: finishedAt && run.startedAt ? finishedAt.getTime() - timestamp : 0,
        estimatedDuration: async () => Math.round((await loader.stats(jobId)).meanMs ?? -1),
        executor: finishedAt ? null : new Bean(undefined),
        fullDisplayName: `${displayPathOf(job.name)} #${number}`,
        id: String(number),
        inProgress: !finishedAt,
        keepLog: async () => (await detail())[0].keepForever,
        number,
        queueId: id,
        result: RESULT_OF[status],
        timestamp,
        url: `${loader.base}${itemPathOf(job.name)}${number}/`,
        ...(kind === 'pipeline'
          ? {
              nextBuild: async () => this.run(await loader.next(run)),
              previousBuild: async () => this.run(await loader.previous(run)),
            }
          : { builtOn: async () => (await detail())[0].attempts.at(-1)?.controller ?? '' }),
      };
      return new Bean(CLASSES[kind].run, fields, { visibility: { number: 2, url: 2 } });
    };
  }

  /** A queue item has the id of its build. */
  queueItem(run: Run | undefined): BeanValue {
    if (!run) return null;
    const { id, jobId, createdAt } = run;
    return async () => {
      const [build, version] = await this.loader.build(id);
      const left = isRun(run) || run.finishedAt !== null;
      const { reason = '', message = 'it is starting' } = build.waiting ?? {};
      const blocked = !left && BLOCKED_REASONS.includes(reason);
      const fields = {
        actions: () => actionsOf(build, version),
        blocked,
        buildable: !left && !blocked,
        id,
        inQueueSince: createdAt.getTime(),
        params: () => parametersText(build, version),
        stuck: !left && STUCK_REASONS.test(reason),
        task: async () => this.item(itemOfJob(await this.loader.job(jobId))),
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

/** Says how a build ended, for the statuses that Jenkins' results can't express. */
export const describeEnding = ({ status, reason }: Pick<BuildDto, 'status' | 'reason'>): string =>
  `The build ended as "${status}"${reason ? `: ${reason}` : ''}.`;

const artifactBean = (relativePath: string) =>
  new Bean(
    undefined,
    { displayPath: fileNameOf(relativePath), fileName: fileNameOf(relativePath), relativePath },
    visibleTo(3),
  );
