import { Injectable } from '@nestjs/common';
import { BuildRecordsRepository } from '../../builds/history/build-records.repository';
import { historyWindow } from '../../builds/history/history-window';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { RESULT_OF } from '../../builds/lifecycle/run-results';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { HookLoader } from '../../fleet/hook/hook-loader';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { RunPart } from '../../jenkins/client/run-details';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { digest } from '../../platform/crypto/digest';
import { Leadership } from '../../platform/leadership/leadership';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { groupBy } from '../../platform/util/group-by';
import { JobCannotRunHere, JobSync } from '../attempts/job-sync';
import { CopyHistory, type HistoryGoal } from './copy-history';
import { entryOfBuild, entryOfSource, touchesHistory } from './history-entry';
import { HistoryRecorder } from './history-recorder';
import { HistoryRefresher } from './history-refresher';
import { HistoryQueries } from './history.queries';
import { CopyInUse } from './runs-in-the-way';
import { StubMaker } from './stub-maker';

/** Has a controller show the fleet's builds as runs of their jobs. It works on the leader, through the hook's part `history`. */
@Injectable()
export class FleetHistory {
  constructor(
    private readonly copies: CopyHistory,
    private readonly refresher: HistoryRefresher,
    private readonly stubs: StubMaker,
    private readonly recorder: HistoryRecorder,
    private readonly attempts: AttemptsRepository,
    private readonly queries: HistoryQueries,
    private readonly records: BuildRecordsRepository,
    private readonly jobSync: JobSync,
    private readonly fleet: FleetService,
    private readonly hook: HookLoader,
    private readonly leadership: Leadership,
  ) {}

  /**
   * Afterwards each of the builds is a run of its job on that controller, and one that still runs is followed to its end.
   * A `JenkinsError` passes; `JobCannotRunHere` says that another job has the name there.
   */
  async show(client: JenkinsClient, buildIds: number[]): Promise<void> {
    for (const [jobId, builds] of groupBy(await this.queries.entries(buildIds), (it) => it.jobId))
      await this.showOn(client, jobId, { buildIds: builds.map(({ buildId }) => buildId) });
  }

  /** Shows the builds that the one with this number would be shown as it starts. */
  async showBefore(client: JenkinsClient, jobId: number, number: number): Promise<void> {
    const id = (await this.queries.buildIdOf(jobId, number)) ?? 0;
    await this.showOn(client, jobId, await this.earlierThan({ id, jobId, number }));
  }

  /** Shows a build as its own controller has it now. If that can't give the part, it returns why. */
  async showWhole(client: JenkinsClient, jobId: number, number: number, part: RunPart): Promise<string | null> {
    const [id, [source]] = [await this.queries.buildIdOf(jobId, number), await this.records.ofSource(jobId)];
    if (source && number <= source.number && (id ?? 0) <= source.lastTrialId)
      return 'the cut-over had no room for them';
    const [row] = await this.queries.entries(id ? [id] : []);
    if (!row) return 'the build has been deleted';
    const entry = entryOfBuild(row);
    const attempt = (await this.attempts.ofBuild(row.buildId)).find(({ marker }) => marker === entry.marker);
    if (attempt?.executionNumber) {
      const controller = await this.fleet.get(attempt.controllerId);
      if (!controller || controller.state === 'down') return `${attempt.controller}, where it ran, is down or gone`;
      const read = await this.recorder.read(this.fleet.client(controller), attempt, attempt.executionNumber);
      if (!read) return `${attempt.controller} no longer has its run`;
      if (read.lacks?.includes(part)) return 'they are too large';
      Object.assign(entry, { read, version: `${entry.version}-${digest(read)}` });
    }
    await this.showOn(client, jobId, { buildIds: [], entries: [entry] });
    return null;
  }

  /**
   * Gives the run that the attempt's trigger will make its number, its causes, and the builds before it. With a `session`, it
   * throws `Restarted` if another Jenkins process answers.
   */
  async beforeTrigger(
    term: Term,
    controller: Controller,
    attempt: Attempt,
    build: BuildWithJob,
    facts: JobFacts,
    session?: string | null,
  ): Promise<void> {
    const announce = () => this.announce(term, controller, attempt, build, facts, session);
    await announce().catch((error: unknown) => {
      if (!(error instanceof JenkinsError && error.status === 404)) throw error;
      return this.hook.loadAgain(term, controller).then(announce);
    });
  }

  private async announce(
    term: Term,
    controller: Controller,
    attempt: Attempt,
    build: BuildWithJob,
    facts: JobFacts,
    session?: string | null,
  ): Promise<void> {
    const looksBack = touchesHistory(facts);
    const [{ start, upstream }, earlier] = await Promise.all([
      this.stubs.startOf(attempt, build),
      looksBack ? this.earlierThan(build) : { buildIds: [] },
    ]);
    // Only a Pipeline can ask for `upstreamBuilds`.
    for (const [jobId, builds] of groupBy(facts.kind === 'pipeline' ? upstream : [], (it) => it.jobId))
      if (!(await this.queries.job(jobId)).deletedAt)
        await this.showOfJob(term, controller, jobId, { buildIds: builds.map(({ id }) => id) }).catch(
          (error: unknown) => {
            if (!(error instanceof JobCannotRunHere) || facts.hook?.history) throw error;
          },
        );
    if (looksBack) this.refresher.noteStart(term, controller, attempt);
    const job = { id: attempt.jobId, name: attempt.job };
    const busy = await this.copies.bringUpToDate(term, controller, job, { ...earlier, start, session });
    if (!busy) throw new JenkinsError('garbled', 'the job did not stay as it was pushed');
    const inTheWay = busy.find(({ number, wanted }) => wanted || (looksBack && number < build.number));
    if (inTheWay) throw new CopyInUse({ job: job.name, number: inTheWay.number });
  }

  private async showOn(client: JenkinsClient, jobId: number, goal: HistoryGoal): Promise<void> {
    const term = this.leadership.currentTerm;
    if (!term) throw new NotLeader();
    const controller = (await this.fleet.all()).find((each) => this.fleet.client(each) === client);
    if (!controller) throw new JenkinsError('unconnected', 'the controller was registered anew');
    await this.showOfJob(term, controller, jobId, goal);
  }

  private async showOfJob(term: Term, controller: Controller, jobId: number, goal: HistoryGoal): Promise<void> {
    const job = await this.queries.job(jobId);
    const show = () => this.copies.bringUpToDate(term, controller, job, goal);
    const busy =
      (await show()) ??
      (await this.jobSync.holdName(term, this.fleet.client(controller), controller.id, job).then(show));
    if (!busy) throw new JenkinsError('garbled', 'the job did not stay as it was pushed');
    const inTheWay = busy.find(({ wanted }) => wanted);
    if (inTheWay) throw new CopyInUse({ job: job.name, number: inTheWay.number });
    this.refresher.noteShown(term, controller, jobId);
  }

  private async earlierThan({
    id,
    jobId,
    number,
  }: Pick<BuildWithJob, 'id' | 'jobId' | 'number'>): Promise<HistoryGoal> {
    const source = await this.records.ofSource(jobId);
    const own = await this.queries.startedBefore(jobId, source[0]?.lastTrialId ?? 0, id);
    const earlier = historyWindow([
      ...own.map((build) => ({ result: RESULT_OF[build.status], build, record: undefined })),
      ...source.filter((it) => it.number < number).map((record) => ({ ...record, build: undefined, record })),
    ]);
    return {
      buildIds: earlier.flatMap(({ build }) => build?.id ?? []),
      entries: earlier.flatMap(({ record }) => (record ? entryOfSource(record) : [])),
      vet: source,
    };
  }
}
