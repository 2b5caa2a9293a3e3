import type { EndedBy } from '../activity-record';
import { asStrings } from '../config/parameters';
import { runProject } from '../execution/project';
import { Interruption } from '../execution/run-thread';
import { resumePipeline, runPipeline } from '../pipeline/pipeline';
import type { BusyExecutor } from './built-in-node';
import { describeCause, USER } from './causes';
import { NOTE } from './console-notes';
import { addRun, ticketKey } from './fleet-history';
import { rotate } from './history';
import type { Jenkins } from './jenkins';
import type { QueueItem } from './queue';
import { Run } from './run';

const NOT_RESUMED = [
  'Creating placeholder flownodes because failed loading originals.',
  'ERROR: Cannot resume build because a FlowNode could not be loaded.',
  'Finished: FAILURE',
].join('\n');

/** After `kill`, a Pipeline's executors stay busy until Jenkins notices. */
const KILLED_EXECUTOR_MS = 10_000;
const SPARED_MS = 600_000;

/** Starts and ends runs, and recovers them after a restart. */
export class RunManager {
  readonly active = new Set<Run>();

  constructor(private readonly jenkins: Jenkins) {}

  async start(item: QueueItem, executor: BusyExecutor): Promise<void> {
    const { lifetime, queue } = this.jenkins;
    const { job } = item;
    job.active++;
    await lifetime.moment();
    if (job.disabled || job.deleted) {
      job.active--;
    } else {
      const run = this.create(item);
      item.run = executor.run = run;
      this.enter(run);
      this.jenkins.hook?.notify('started');
      await (job.kind.name === 'pipeline' ? runPipeline : runProject)(this.jenkins, run);
      this.finish(run);
    }
    queue.release(executor);
  }

  /** Settles the runs that were saved unfinished, and resumes the Pipelines that can. */
  recover(): void {
    const { items, activity, storage, settings } = this.jenkins;
    const { marksCrashedRuns } = settings.traits;
    const unfinished = items.all().flatMap((job) => job.runs.filter((run) => !run.finished));
    const resumed = unfinished.filter(isResumable);
    activity.crashed(resumed.map(({ record }) => record.executionId));
    for (const run of unfinished.filter((each) => !isResumable(each))) {
      const isPipeline = run.job.kind.name === 'pipeline';
      if (isPipeline || (!marksCrashedRuns && !run.record.result)) run.worsen('FAILURE');
      if (isPipeline && !marksCrashedRuns) {
        run.say(NOT_RESUMED);
        run.record.duration = 1;
      }
      Object.assign(run.record, { building: false, inProgress: false, result: run.record.result ?? 'ABORTED' });
      run.save();
      storage.remove(run.key('steps'));
    }
    for (const run of resumed) {
      run.job.active++;
      // A restored backup can bring back a run that had ended. That is one more execution.
      if (activity.isOpen(run.record.executionId)) this.active.add(run);
      else this.enter(run);
      void resumePipeline(this.jenkins, run).then(() => this.finish(run));
    }
  }

  interrupt(run: Run, interruption: Interruption): void {
    if (!run.record.building) return;
    run.record.interruption = interruption.summary;
    if (run.job.kind.name === 'pipeline') {
      run.say(interruption.message);
      run.save();
    }
    run.thread.interrupt(interruption);
  }

  stop(run: Run): void {
    this.interrupt(run, new Interruption(`Aborted by ${USER}`, 'ABORTED', 'user'));
  }

  term(run: Run): void {
    if (run.record.building) run.thread.interrupt(new Interruption('', 'ABORTED', 'user', { forced: true }));
  }

  kill(run: Run): void {
    const { lifetime, node, queue } = this.jenkins;
    if (run.finished) return;
    this.abort(run, 'user', 'Hard kill!');
    for (const executor of node.busyExecutors) {
      if (executor.part?.run === run) lifetime.after(KILLED_EXECUTOR_MS, () => queue.release(executor));
    }
  }

  /** Ends a run at once, without unwinding its script. */
  abort(run: Run, endedBy: EndedBy, message: string): void {
    if (run.record.building) run.worsen('ABORTED');
    run.say(message);
    run.thread.abandon();
    this.finish(run, endedBy);
  }

  shutDown(): void {
    for (const run of this.active) {
      if (isResumable(run)) continue;
      const pipeline = run.job.kind.name === 'pipeline';
      const notResuming = 'Failing build: shutting down controller and build is marked to not resume';
      if (!run.record.building) this.finish(run);
      else this.abort(run, 'shutdown', pipeline ? notResuming : 'Terminated\nBuild was aborted');
    }
  }

  /** The executions that a crash now would not end. */
  resumable(): number[] {
    return [...this.active].filter(isResumable).map(({ record }) => record.executionId);
  }

  private create({ id, job, parameters, causes }: QueueItem): Run {
    const { lifetime, activity, storage } = this.jenkins;
    const declared = job.parameterDefinitions?.map(({ name }) => name) ?? [];
    const marker = this.jenkins.hookParts.serves('history', { causes }) && this.jenkins.hookParts.markerOf({ causes });
    const start = [...job.starts.values()].find((it) => it.marker === marker);
    if (start) job.starts.delete(start.number);
    if (marker) storage.remove(ticketKey(marker));
    const run = new Run(storage, job, {
      executionId: activity.nextId,
      number: start?.number ?? job.assignBuildNumber(),
      start,
      queueId: id,
      parameters: parameters?.filter(({ name }) => declared.includes(name)),
      causes,
      timestamp: lifetime.now(),
      duration: 0,
      building: true,
      inProgress: job.kind.name !== 'pipeline',
      result: null,
      description: null,
      artifacts: {},
      checkouts: [],
    });
    addRun(job, run);
    job.ensureActions();
    for (const cause of causes) {
      run.say(cause.kind === 'user' ? `Started by user ${NOTE}${USER}` : describeCause(cause));
    }
    return run;
  }

  private enter(run: Run): void {
    const { activity } = this.jenkins;
    const { number, queueId, parameters, causes } = run.record;
    this.active.add(run);
    this.jenkins.questions.changed();
    run.record.executionId = activity.nextId;
    activity.started({
      job: run.job.fullName,
      number,
      queueId,
      parameters: asStrings(parameters),
      causes: causes.map((cause) => (cause.kind === 'remote' && cause.note) || describeCause(cause)),
    });
  }

  private finish(run: Run, endedBy = endedByOf(run)): void {
    const { lifetime, activity, storage, queue } = this.jenkins;
    if (!lifetime.alive || !this.active.delete(run)) return;
    const { record, job } = run;
    run.worsen('SUCCESS');
    run.say(`Finished: ${record.result}`);
    record.duration ||= Math.max(1, lifetime.now() - record.timestamp);
    record.building = record.inProgress = false;
    run.inputs.clear();
    run.save();
    storage.remove(run.key('steps'));
    job.active--;
    if (job.runs.at(-1) !== run && this.jenkins.hookParts.serves('history', record))
      run.sparedUntil = lifetime.now() + SPARED_MS;
    rotate(job, lifetime.now());
    queue.maintain();
    this.jenkins.questions.changed();
    activity.ended(record.executionId, record.result, endedBy);
    this.jenkins.hook?.notify('ended');
  }
}

/** A stop that came too late to change the result did not end the run. */
function endedByOf({ record }: Run): EndedBy {
  const interrupted = record.result === 'ABORTED' || record.result === 'NOT_BUILT';
  return (interrupted && record.interruption?.endedBy) || 'script';
}

const isResumable = ({ record }: Run) => record.pipeline?.resumable === true;
