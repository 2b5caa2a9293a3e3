import { Injectable } from '@nestjs/common';
import type { BuildRecord } from '../../builds/history/build-record.entity';
import { BuildRecordsRepository } from '../../builds/history/build-records.repository';
import { BuildRecordsService, type RecordedDetails } from '../../builds/history/build-records.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { showParameterValues } from '../../builds/lifecycle/build-parameters.service';
import type { Build, BuildWithJob } from '../../builds/lifecycle/build.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { RESULT_OF } from '../../builds/lifecycle/run-results';
import { type GitData, type RunDetails, runPart } from '../../jenkins/client/run-details';
import { withoutLogin } from '../../jenkins/job-xml/facts/git-source';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { jobPath } from '../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Settings } from '../../platform/config/settings';
import { Database } from '../../platform/database/database';
import { HIDDEN } from '../../platform/text/hidden';
import { type HistoryEntry, isAbandoned } from './history-entry';
import type { RunLinks, RunStart, Stub } from './history-route';
import { type CausedBuild, HistoryQueries } from './history.queries';
import { type KnownBuild, MAX_DEPTH, runCauseOf, upstreamOf } from './run-causes';

/** The git plugin knows a branch by either name, as the job's specifier decides. */
function gitDataOf({ number }: Build, attempt?: Attempt): GitData[] {
  const { commitId: commit, repository, branch = null } = attempt ?? {};
  if (!attempt || isAbandoned(attempt.status) || !repository || !commit || !/^[\da-f]{40}$/.test(commit)) return [];
  const branches = (branch ? [branch, `refs/remotes/${branch}`] : []).map((name) => ({ branch: name, commit, number }));
  return [{ urls: [repository], last: { branch, commit, number }, branches, partial: true }];
}

/** For a build that still runs, was lost, or ended before builds had records. */
function detailsFromRows(build: Build, attempt: Attempt | undefined, { kind }: JobFacts): RunDetails {
  const hasRun = attempt && !isAbandoned(attempt.status) && attempt.executionNumber !== null;
  const isUnknown = {
    changes: !build.finishedAt || attempt?.commitId,
    variables: kind === 'pipeline',
    name: !build.finishedAt,
  };
  const startedAt = (attempt?.startedAt ?? attempt?.createdAt ?? build.createdAt).getTime();
  return {
    startedAt,
    durationMs: build.finishedAt ? Math.max(1, build.finishedAt.getTime() - startedAt) : 0,
    displayName: null,
    description: null,
    variables: {},
    git: gitDataOf(build, attempt),
    changelogs: [],
    configurations: [],
    lacks: runPart.options.filter((part) => hasRun && isUnknown[part]),
  };
}

/** Any job but a Pipeline has these among its `buildVariables`. */
function gitVariablesOf([git]: GitData[]): Record<string, string> {
  if (!git) return {};
  const GIT_BRANCH = git.last.branch?.replace(/^refs\/remotes\//, '') ?? '';
  return { GIT_COMMIT: git.last.commit, GIT_BRANCH, GIT_URL: withoutLogin(git.urls[0] ?? '') };
}

/** Jenkins can't read a file again in which it has saved these characters. */
const storable = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === 'string' ? each.replace(/[\0\ufffe\uffff\p{Cs}]/gu, '\ufffd') : each,
  ) as Value;

/** Puts together what a controller is told of a build. */
@Injectable()
export class StubMaker {
  constructor(
    private readonly queries: HistoryQueries,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly recordRows: BuildRecordsRepository,
    private readonly records: BuildRecordsService,
    private readonly versions: JobVersionsService,
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  /** Also gives the builds that are upstream of it. */
  async startOf({ marker }: Attempt, build: BuildWithJob): Promise<{ start: RunStart; upstream: KnownBuild[] }> {
    const known = await this.withUpstream([build]);
    const causes = storable([runCauseOf(known.get(build.id) as KnownBuild, known)]);
    known.delete(build.id);
    return {
      start: { marker, number: build.number, causes, links: this.linksOf(build) },
      upstream: [...known.values()],
    };
  }

  /** A build that retention has just deleted gets none. */
  async stubsOf(job: string, entries: HistoryEntry[]): Promise<Stub[]> {
    const buildIds = entries.flatMap(({ buildId }) => buildId ?? []);
    const [builds, attempts, records, sourceRecords] = await Promise.all([
      Promise.all(buildIds.map((id) => this.builds.findBatched(id))).then((all) => all.flatMap((it) => it ?? [])),
      this.attempts.ofBuilds(this.database, buildIds),
      this.recordRows.ofBuilds(buildIds),
      this.recordRows.withIds(entries.flatMap(({ sourceRecordId }) => sourceRecordId ?? [])),
    ]);
    const known = await this.withUpstream(builds);
    const stubs: Stub[] = [];
    for (const entry of entries) {
      const build = builds.find(({ id }) => id === entry.buildId);
      const source = sourceRecords.find(({ id }) => id === entry.sourceRecordId);
      const attempt = attempts.findLast(({ buildId }) => buildId === entry.buildId);
      const record =
        entry.state === 'ended' && entry.marker ? records.find((it) => it.buildId === entry.buildId) : undefined;
      if (build) stubs.push(await this.ofBuild(entry, build, attempt, record, known));
      else if (source) stubs.push(this.ofSource(entry, job, source));
    }
    return storable(stubs);
  }

  private async ofBuild(
    { number, version, state, read }: HistoryEntry,
    build: BuildWithJob,
    attempt: Attempt | undefined,
    record: BuildRecord | undefined,
    known: Map<number, KnownBuild>,
  ): Promise<Stub> {
    const jobVersion = await this.versions.get(build.versionId);
    const stored = this.records.detailsOf(record) ?? detailsFromRows(build, attempt, jobVersion.facts);
    // A run that had no history to go by knows only the commits that its own controller had built.
    const details = read ? { ...read, git: stored.git.length > 0 ? stored.git : read.git } : stored;
    const links = this.linksOf(build);
    const values = Object.entries(showParameterValues(build, jobVersion)).filter(([, value]) => value !== HIDDEN);
    return {
      ...details,
      ...(jobVersion.facts.kind !== 'pipeline' && { variables: gitVariablesOf(details.git) }),
      number,
      version,
      result: state === 'ended' ? (record?.result ?? RESULT_OF[build.status]) : null,
      causes: [runCauseOf(known.get(build.id) as KnownBuild, known)],
      parameters: Object.fromEntries(values.map(([name, it]) => [name, typeof it === 'boolean' ? it : String(it)])),
      links,
      log: `This build is at ${links.BUILD_URL}\n`,
    };
  }

  private ofSource({ number, version }: HistoryEntry, job: string, record: BuildRecord): Stub {
    const { url = '', ...details } = this.records.detailsOf(record) as RecordedDetails;
    return {
      causes: [],
      parameters: {},
      ...details,
      number,
      version,
      result: record.result,
      links: { ...this.linksOf({ id: 0, job }), BUILD_URL: url },
      log: `This build is at ${url}\n`,
    };
  }

  private linksOf({ id, job }: Pick<BuildWithJob, 'id' | 'job'>): RunLinks {
    const { publicUrl } = this.settings;
    return { BUILD_URL: `${publicUrl}/builds/${id}/`, JOB_URL: `${publicUrl}/jenkins${jobPath(job)}/` };
  }

  private async withUpstream(builds: CausedBuild[]): Promise<Map<number, KnownBuild>> {
    const known = new Map<number, KnownBuild>();
    for (let [level, depth] = [builds, 0]; level.length > 0 && depth <= MAX_DEPTH; depth++) {
      for (const build of level)
        known.set(build.id, { ...build, facts: (await this.versions.get(build.versionId)).facts });
      const ids = level.flatMap((build) => upstreamOf(build)?.id ?? []).filter((id) => !known.has(id));
      level = (await this.queries.withCauses(ids)).filter(({ tenant }) => tenant === builds[0]?.tenant);
    }
    return known;
  }
}
