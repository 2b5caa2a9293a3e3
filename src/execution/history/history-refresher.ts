import { Injectable } from '@nestjs/common';
import { BuildRecordsRepository } from '../../builds/history/build-records.repository';
import { RECENT_BUILDS } from '../../builds/history/history-window';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { hasFeature } from '../../fleet/hook/hook-features';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { digest } from '../../platform/crypto/digest';
import { Leadership } from '../../platform/leadership/leadership';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { groupBy } from '../../platform/util/group-by';
import { CopyHistory } from './copy-history';
import { touchesHistory } from './history-entry';
import { type BuildStanding, HistoryQueries, type OpenRun } from './history.queries';

/** A copy on which builds run, or which has stubs of running builds. */
interface FollowedCopy {
  /** What the job's builds elsewhere were like when the copy was last brought up to date. */
  shown?: string;
  /** The builds that have ended since. */
  endedIds: number[];
  /** The builds that run on it. */
  ownIds: number[];
  /** It has stubs of running builds, or had them before its controller restarted. */
  isWatched: boolean;
  underWay: boolean;
}

const stateOf = ({ session }: Controller, elsewhere: OpenRun[]) => digest(session, elsewhere);

/** The builds next to those that run on a controller, from a job's builds newest first. A later one counts once it runs. */
export const neighboursOf = (ownIds: number[], builds: BuildStanding[]): number[] =>
  [
    ...new Set(
      ownIds.flatMap((ownId) => [
        ...builds.filter(({ id, status }) => id > ownId && status !== 'starting').slice(-1),
        ...builds.filter(({ id }) => id < ownId).slice(0, RECENT_BUILDS),
      ]),
    ),
  ].map(({ id }) => id);

/** Tells the builds that run on one controller of those that start and end on the others. */
@Injectable()
export class HistoryRefresher {
  /** By job id, and then by controller id. */
  private readonly followed = new PerTerm(() => new Map<number, Map<number, FollowedCopy>>());
  /** The ids of the controllers that were asked which stubs an earlier leader left running. */
  private readonly asked = new PerTerm(() => new Set<number>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    leadership: Leadership,
    private readonly copies: CopyHistory,
    private readonly queries: HistoryQueries,
    private readonly records: BuildRecordsRepository,
    private readonly versions: JobVersionsService,
    private readonly fleet: FleetService,
  ) {
    this.loop = loops.onLeader({ name: 'updating histories', item: 'job', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('build.ended', ({ jobId, buildId, waited }) => {
      const term = leadership.currentTerm;
      for (const [controllerId, copy] of (term && this.followed.of(term).get(jobId)) ?? []) {
        const isWatched = term && this.isWatched(term, controllerId, jobId);
        if (!isWatched && (waited || copy.ownIds.includes(buildId))) continue;
        copy.endedIds.push(buildId);
        if (isWatched) this.loop.wake();
      }
    });
  }

  /** A build that runs alone needs nothing beyond what it gets with its trigger. */
  noteStart(term: Term, controller: Controller, { jobId, buildId }: Attempt): void {
    const copy = this.copyOf(term, jobId, controller.id);
    copy.shown ??= stateOf(controller, []);
    copy.ownIds.push(buildId);
  }

  /** A build that was shown as running may have ended meanwhile. */
  noteShown(term: Term, controller: Controller, jobId: number): void {
    if (this.isWatched(term, controller.id, jobId))
      Object.assign(this.copyOf(term, jobId, controller.id), { shown: undefined, isWatched: true });
  }

  private isWatched(term: Term, controllerId: number, jobId: number): boolean {
    return this.copies.watched.of(term).get(controllerId)?.includes(jobId) ?? false;
  }

  private copyOf(term: Term, jobId: number, controllerId: number): FollowedCopy {
    const ofJob = this.followed.of(term).get(jobId) ?? new Map<number, FollowedCopy>();
    const copy = ofJob.get(controllerId) ?? { endedIds: [], ownIds: [], isWatched: false, underWay: false };
    this.followed.of(term).set(jobId, ofJob.set(controllerId, copy));
    return copy;
  }

  private async runOnce(term: Term): Promise<void> {
    const all = await this.fleet.all();
    const usable = all.filter((it) => it.state === 'up' && hasFeature(it, 'history'));
    const [followed, watched] = [this.followed.of(term), this.copies.watched.of(term)];
    for (const id of watched.keys()) if (!all.some((controller) => controller.id === id)) watched.delete(id);
    for (const controller of usable) this.askForWatched(term, controller);
    if (usable.length === 0) return;

    const open = await this.queries.openRuns();
    for (const { jobId, controllerId, versionId } of open)
      if (touchesHistory((await this.versions.get(versionId)).facts)) this.copyOf(term, jobId, controllerId);
    for (const [controllerId, jobIds] of watched)
      for (const jobId of jobIds) this.copyOf(term, jobId, controllerId).isWatched = true;
    const openByJob = groupBy(open, ({ jobId }) => jobId);
    for (const [jobId, copies] of followed) {
      const runs = openByJob.get(jobId) ?? [];
      for (const [controllerId, copy] of copies) {
        const isNeeded = copy.isWatched || runs.some((run) => run.controllerId === controllerId);
        const controller = usable.find(({ id }) => id === controllerId);
        if (copy.underWay) continue;
        if (!isNeeded || !all.some(({ id }) => id === controllerId)) copies.delete(controllerId);
        else if (controller) this.refresh(term, controller, jobId, copy, runs);
      }
      if (copies.size === 0) followed.delete(jobId);
    }
  }

  private askForWatched(term: Term, controller: Controller): void {
    const asked = this.asked.of(term);
    if (asked.has(controller.id) || this.copies.watched.of(term).has(controller.id)) return;
    asked.add(controller.id);
    void this.loop.start({ id: controller.name }, () =>
      this.copies.ask(term, controller, {}).catch((error: unknown) => {
        asked.delete(controller.id);
        if (!(error instanceof JenkinsError)) throw error;
      }),
    );
  }

  private refresh(term: Term, controller: Controller, jobId: number, copy: FollowedCopy, runs: OpenRun[]): void {
    const own = runs.filter(({ controllerId }) => controllerId === controller.id);
    const runningIds = own.filter(({ status }) => status === 'running').map(({ buildId }) => buildId);
    const elsewhere = runs.filter((run) => !own.includes(run));
    // A build gets its later neighbour only once it runs, or Jenkins might keep it waiting for that one.
    const state = stateOf(controller, elsewhere.length > 0 ? runs : []);
    copy.ownIds = own.map(({ buildId }) => buildId);
    if (state === copy.shown && copy.endedIds.length === 0) {
      copy.isWatched = this.isWatched(term, controller.id, jobId);
      return;
    }
    const lowestId = Math.min(...runs.map(({ buildId }) => buildId), ...copy.endedIds.splice(0));
    Object.assign(copy, { shown: state, underWay: true });
    let done = false;
    const work = async () => {
      // The controller also names the jobs of other installations, and those that a restore has taken back.
      done = own.length === 0 && !(await this.queries.hasJob(jobId));
      if (done) return;
      const [job, [source]] = await Promise.all([this.queries.job(jobId), this.records.ofSource(jobId)]);
      const afterId = Math.max(lowestId - 1, source?.lastTrialId ?? 0);
      const builds = runningIds.length > 0 ? await this.queries.startedAfter(jobId, afterId) : [];
      try {
        await this.copies.bringUpToDate(term, controller, job, { buildIds: neighboursOf(runningIds, builds) });
        done = true;
      } catch (error) {
        // Only the polls decide on a controller's health.
        if (!(error instanceof JenkinsError)) throw error;
      }
    };
    void this.loop.start({ id: `${jobId} on ${controller.name}` }, work).finally(() => {
      copy.underWay = false;
      if (!done) copy.shown = undefined;
      else if (copy.endedIds.length > 0) this.loop.wake();
    });
  }
}
