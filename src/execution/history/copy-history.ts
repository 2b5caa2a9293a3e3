import { Injectable } from '@nestjs/common';
import { UnstoredArtifacts } from '../../builds/artifacts/unstored-artifacts';
import type { SourceRecord } from '../../builds/history/build-records.repository';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { buildIdIn } from '../../jenkins/syntax/marker';
import { PerTerm } from '../../platform/leadership/per-term';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { buildIdOfVersion, entryOfBuild, type HistoryEntry } from './history-entry';
import { askHistory, type Found, type HistoryAnswer, type HistoryRequest, type RunStart } from './history-route';
import { HistoryQueries } from './history.queries';
import { discardedBefore, type HistoryState, planHistory } from './plan-history';
import { StubMaker } from './stub-maker';

const STUBS_AT_ONCE = 25;
/** Each round deals with up to 200 runs, which a copy from before the fleet numbered them may have many of. */
const MAX_ROUNDS = 500;

/** What a copy is to show. */
export interface HistoryGoal {
  buildIds: number[];
  /** These go before the fleet's builds with the same numbers. */
  entries?: HistoryEntry[];
  /** With these, which are the builds of the job's source, all the copy's runs are checked. */
  vet?: SourceRecord[];
  start?: RunStart;
  /** That of the Jenkins process which the run must start in. */
  session?: string | null;
}

/** Another Jenkins process has answered than the one that a goal names. */
export class Restarted extends Error {}

const buildIdOf = (found: Found) =>
  (found.kind === 'stub' ? buildIdOfVersion(found.version) : buildIdIn(found.marker)) ?? [];

/** Makes the runs of one copy agree with the fleet's builds. */
@Injectable()
export class CopyHistory {
  /** By controller id, the ids of the jobs that have stubs of running builds there. */
  readonly watched = new PerTerm(() => new Map<number, number[]>());
  private readonly mutex = new PerTerm(() => new KeyedMutex());
  /** When each job with runs that were set aside had last changed, by controller and name. */
  private readonly asideSeen = new PerTerm(() => new Map<string, number>());

  constructor(
    private readonly queries: HistoryQueries,
    private readonly stubs: StubMaker,
    private readonly unstored: UnstoredArtifacts,
    private readonly attempts: AttemptsRepository,
    private readonly fleet: FleetService,
  ) {}

  /** Null if the controller has no copy of the job. Otherwise the numbers of the runs that are in the way until they end. */
  bringUpToDate(
    term: Term,
    controller: Controller,
    job: { id: number; name: string },
    goal: HistoryGoal,
  ): Promise<{ number: number; wanted: boolean }[] | null> {
    return this.mutex.of(term).run(`${controller.id}/${job.id}`, async () => {
      const { buildIds, entries = [], vet, start, session } = goal;
      const wanted = new Map<number, HistoryEntry>();
      for (const entry of [...(await this.entriesOf(job.id, buildIds)), ...entries]) wanted.set(entry.number, entry);
      if (start)
        wanted.set(start.number, {
          ...start,
          buildId: buildIdIn(start.marker),
          state: 'running',
          version: '',
          result: null,
        });
      const ended = [...wanted.values()].filter(({ state, marker }) => state === 'ended' && marker);
      const { number: lastOfSource, lastTrialId = 0 } = vet?.[0] ?? {};
      const question = { job: job.name, jobId: job.id, numbers: [...wanted.keys()], vet: vet !== undefined };
      const written = new Set<number>();
      let changes: Partial<HistoryRequest> = {
        start,
        settle: Object.fromEntries(ended.map(({ number, marker }) => [number, marker])),
      };
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const { copy } = await this.ask(term, controller, {
          ...question,
          lastOfSource: lastOfSource ?? 0,
          lastTrialId,
          ...changes,
        });
        if (!copy) return null;
        if (session !== undefined && copy.session !== session) throw new Restarted();
        await this.followAside(term, controller, copy.aside);
        const unwanted = copy.found.filter(({ number }) => !wanted.has(number));
        const others = await this.entriesOf(job.id, unwanted.flatMap(buildIdOf));
        const state = {
          found: copy.found,
          wanted,
          // A trial from before the cut-over is no history, once it has ended.
          others: others.filter((entry) => entry.state !== 'ended' || Number(entry.buildId) > lastTrialId),
          ownUpTo: copy.adopted ? (lastOfSource ?? Infinity) : 0,
        };
        const { write, busy, ...rest } = await this.plan(controller, job.id, state);
        // Each build's end would delete these again.
        const discarded = discardedBefore(start?.number ?? 0, [...wanted.values()], copy.keeps);
        const isDue = (number: number) => !discarded.has(number) || copy.found.some((it) => it.number === number);
        const next = write.filter(({ number }) => !written.has(number) && isDue(number)).slice(0, STUBS_AT_ONCE);
        if (next.length + rest.drop.length + rest.aside.length + Object.keys(rest.settle).length === 0)
          return busy.map((number) => ({ number, wanted: wanted.has(number) }));
        for (const number of [...next.map((entry) => entry.number), ...rest.drop]) written.add(number);
        changes = { ...rest, stubs: await this.stubs.stubsOf(job.name, next) };
      }
      throw new JenkinsError('garbled', 'a job whose runs did not stay as they were put');
    });
  }

  async ask(term: Term, controller: Controller, request: Partial<HistoryRequest>): Promise<HistoryAnswer> {
    if (!term.active) throw new NotLeader();
    const answer = await askHistory(this.fleet.client(controller), request);
    this.watched.of(term).set(controller.id, answer.watched);
    return answer;
  }

  /** Most copies are as they should be, which shows without reading the open attempts. */
  private async plan(controller: Controller, jobId: number, state: Omit<HistoryState, 'openMarkers'>) {
    const plan = planHistory({ ...state, openMarkers: new Set() });
    const entries = [...state.wanted.values(), ...state.others];
    if (plan.write.length + plan.aside.length === 0 && !entries.some((entry) => entry.state === 'queued')) return plan;
    return planHistory({ ...state, openMarkers: await this.queries.openMarkers(controller.id, jobId) });
  }

  private async entriesOf(jobId: number, buildIds: number[]): Promise<HistoryEntry[]> {
    return (await this.queries.entries(buildIds)).filter((row) => row.jobId === jobId).map(entryOfBuild);
  }

  /** Stores where the executions that were set aside are now. It goes by what is there, as an answer may get lost. */
  private async followAside(term: Term, controller: Controller, jobs: { name: string; changedAt: number }[]) {
    const client = this.fleet.client(controller);
    const seen = this.asideSeen.of(term);
    for (const { name, changedAt } of jobs) {
      const key = `${controller.id}/${name}`;
      if (seen.get(key) === changedAt) continue;
      const attempts = [...(await this.unstored.attemptsOf(await client.history.executions(name))).values()];
      const ids = attempts.filter((it) => it.controllerId === controller.id && it.job !== name).map(({ id }) => id);
      if (ids.length > 0) await term.transaction((tx) => this.attempts.setCopyName(tx, ids, name));
      seen.set(key, changedAt);
    }
  }
}
