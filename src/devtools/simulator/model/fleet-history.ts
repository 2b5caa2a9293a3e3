import { buildIdOfVersion } from '../../../execution/history/history-entry';
import type { Found, HistoryAnswer, HistoryRequest, Stub } from '../../../execution/history/history-route';
import { buildIdIn } from '../../../jenkins/syntax/marker';
import { toBytes } from '../bytes';
import { element, textOf } from '../config/xml';
import { deleteRun } from './history';
import type { Item } from './item';
import type { Jenkins } from './jenkins';
import { Run, type RunRecord } from './run';

/* Plays `groovy/hook/parts/history.groovy`. A script sees a run's number and links, and neither its causes nor earlier runs. */

const STAMP = /\[Managed by Jenkins Scheduler \w+, job (\d+), [^\]]*\]/;

const descriptionOf = ({ config }: Item) => textOf(config, 'description') ?? '';
const jobIdOf = (job: Item) => Number(STAMP.exec(descriptionOf(job))?.[1]);
const runAt = (job: Item, number: number) => job.runs.find((run) => run.number === number);

export const ticketKey = (marker: string): string => `ticket/${marker}`;

export const ticket = ({ storage }: Jenkins, { marker }: { marker: string }): object => ({
  isUnused: Boolean(storage.get(ticketKey(marker))),
});

export function addRun(job: Item, run: Run): void {
  job.runs.splice(job.runs.findLastIndex(({ number }) => number < run.number) + 1, 0, run);
}

function dropStub(job: Item, number: number): void {
  const run = runAt(job, number);
  if (run?.record.stub) deleteRun(run);
}

/** A stub has ended as far as the remote API goes, as it holds no executor and the simulated scripts can't look at it. */
function show({ storage }: Jenkins, job: Item, stub: Stub): void {
  const { number, description, startedAt: timestamp, durationMs: duration } = stub;
  dropStub(job, number);
  if (runAt(job, number)) return;
  job.starts.delete(number);
  job.raiseBuildNumber(number + 1);
  const ended = { building: false, inProgress: false, result: stub.result ?? 'NOT_BUILT' } as const;
  const empty = { executionId: 0, queueId: -1, causes: [], artifacts: {}, checkouts: [] };
  const run = new Run(storage, job, { ...empty, ...ended, number, timestamp, duration, description, stub });
  addRun(job, run);
  run.save();
  storage.append(run.key('log'), toBytes(stub.log));
}

const asideName = (job: Item, index: number) => `jsched-aside-${jobIdOf(job)}${index ? `-${index + 1}` : ''}`;

function asideJobsOf({ items }: Jenkins, job: Item): Item[] {
  const jobs: Item[] = [];
  for (let next; (next = items.find(job.parent, asideName(job, jobs.length)));) jobs.push(next);
  return jobs;
}

function setAside(jenkins: Jenkins, job: Item, run: Run): void {
  const { items, storage } = jenkins;
  const jobs = asideJobsOf(jenkins, job);
  let aside = jobs.find((each) => !runAt(each, run.number));
  if (!aside) {
    const name = asideName(job, jobs.length);
    const fullName = job.parent ? `${job.parent.fullName}/${name}` : name;
    const [stamp = ''] = STAMP.exec(descriptionOf(job)) ?? [];
    const description = stamp.replace(/(Adopted with its history\. )?Its name: .*/s, () => `Its name: ${fullName}]`);
    const children = [element('description', description), element('disabled', 'true')];
    aside = items.create(job.parent, name, { ...job.config, children });
  }
  const [moved, { log }] = [new Run(storage, aside, run.record), run];
  deleteRun(run);
  addRun(aside, moved);
  moved.save();
  storage.append(moved.key('log'), log);
}

const markerOf = ({ hookParts }: Jenkins, record: RunRecord) => hookParts.markerOf({ causes: record.causes }) ?? null;

function describe(jenkins: Jenkins, run: Run, settle: HistoryRequest['settle']): Found {
  const { number, record, finished } = run;
  if (record.stub) return { kind: 'stub', number, version: record.stub.version, intact: true };
  const marker = markerOf(jenkins, record);
  if (finished && !record.settled && settle[number] === marker) {
    record.settled = true;
    run.save();
  }
  return { kind: 'run', number, marker, state: record.settled ? 'settled' : finished ? 'ended' : 'running' };
}

function update(jenkins: Jenkins, job: Item, request: HistoryRequest): NonNullable<HistoryAnswer['copy']> {
  const { start, numbers } = request;
  const adopted = descriptionOf(job).includes('Adopted with its history. Its name: ');
  for (const number of request.clear ? job.runs.map((run) => run.number) : request.drop) dropStub(job, number);
  for (const { number, marker } of request.aside) {
    const run = runAt(job, number);
    if (run?.finished && !run.record.stub && markerOf(jenkins, run.record) === marker) setAside(jenkins, job, run);
  }
  for (const stub of request.stubs) show(jenkins, job, stub);
  if (start) {
    dropStub(job, start.number);
    job.starts.set(start.number, start);
    jenkins.storage.put(ticketKey(start.marker), 'unused');
    job.raiseBuildNumber(start.number + 1);
  }
  const isTrial = ({ stub, start }: RunRecord) =>
    ((stub ? buildIdOfVersion(stub.version) : buildIdIn(start?.marker ?? null)) ?? Infinity) <= request.lastTrialId;
  const isListed = ({ number, record, record: { stub, settled } }: Run) =>
    numbers.includes(number) ||
    isTrial(record) ||
    (stub ? !stub.result : request.vet && !settled && !(adopted && number <= request.lastOfSource));
  const announced = [...job.starts.values()].filter(({ number }) => numbers.includes(number) && !runAt(job, number));
  return {
    adopted,
    keeps: job.keptRuns,
    session: jenkins.session,
    found: [
      ...job.runs.filter(isListed).map((run) => describe(jenkins, run, request.settle)),
      ...announced.map(({ number, marker }) => ({ kind: 'run', number, marker, state: 'announced' }) as const),
    ],
    aside: asideJobsOf(jenkins, job).map(({ fullName, runs }) => ({
      name: fullName,
      changedAt: runs.reduce((sum, { record }) => sum + record.timestamp, 0),
    })),
  };
}

export function history(jenkins: Jenkins, request: HistoryRequest): HistoryAnswer {
  const job = request.job ? jenkins.hookParts.job(request.job) : undefined;
  const copy = job && jobIdOf(job) === request.jobId ? update(jenkins, job, request) : null;
  if (job?.runs.some(({ record }) => record.stub?.result === null)) jenkins.watchedJobs.add(job);
  else if (job) jenkins.watchedJobs.delete(job);
  return { copy, watched: [...jenkins.watchedJobs].filter(({ deleted }) => !deleted).map(jobIdOf) };
}
