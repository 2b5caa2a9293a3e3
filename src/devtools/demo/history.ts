import type { INestApplication } from '@nestjs/common';
import { meetsAllNeeds } from '../../fleet/capabilities/needs';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { ControllerSpanRepository } from '../../insight/reports/facts/controller-span.repository';
import { NameDictionary } from '../../insight/reports/facts/name-dictionary';
import { needsOfBuild } from '../../jobs/controller-fit';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { type PastAttempt, type PastBuild, writeHistory } from './history-writer';
import { readJobs } from './history.queries';
import { type BuildPattern, SAMPLE_CONTROLLERS, SAMPLE_JOBS } from './sample-fleet';

/* Makes up the demo's month of past builds. */

const DAYS = 30;
const MINUTE_MS = 60_000;
const LOG = "This build is part of the demo's simulated history. It never ran.\n";

/** A controller of the past, with when each of its slots is next free. */
interface Host {
  name: string;
  freeAt: number[];
  outage: { since: number; until: number };
}

interface Arrival {
  job: string;
  pattern: BuildPattern;
  hosts: Host[];
  at: number;
  /** From 0, at the beginning of the history, to 1. */
  age: number;
}

const chance = (rate: number) => Math.random() < rate;
/** From -1 to 1, and mostly near 0. */
const scatter = () => Math.random() + Math.random() - 1;

const workingTime = (daysAgo: number, now: number) =>
  new Date(now - daysAgo * DAY_MS).setHours(14, 0, 0, 0) + Math.round(scatter() * 600 * MINUTE_MS);

function arrivalsOf(job: Omit<Arrival, 'at' | 'age'>, now: number): Arrival[] {
  return Array.from({ length: DAYS }, (_, daysAgo) => {
    const weekend = new Date(now - daysAgo * DAY_MS).getDay() % 6 === 0;
    const length = job.pattern.buildsPerDay * (weekend ? 0.3 : 1) * (1 + scatter() / 3);
    return Array.from({ length }, () => ({ ...job, at: workingTime(daysAgo, now), age: 1 - daysAgo / DAYS }));
  }).flat();
}

/** Simulates a build: it takes the slot that is free first, and another if its controller goes down meanwhile. */
function simulateBuild({ job, pattern, hosts, at, age }: Arrival): PastBuild {
  const ms = pattern.minutes * MINUTE_MS * (pattern.slowdown ?? 1) ** age * (1 + scatter() / 3);
  const failure = chance(0.2) ? 'unstable' : 'failed';
  const status = chance(0.02) ? 'aborted' : chance(pattern.failureRate) ? failure : 'succeeded';
  const attempts: PastAttempt[] = [];
  for (let queuedAt = at; ;) {
    const offers = hosts.map((host) => {
      const { since, until } = host.outage;
      const from = Math.max(queuedAt, Math.min(...host.freeAt));
      return { host, createdAt: from >= since && from < until ? until : from, tieBreaker: Math.random() };
    });
    const { host, createdAt } = offers.reduce((a, b) =>
      (a.createdAt - b.createdAt || a.tieBreaker - b.tieBreaker) < 0 ? a : b,
    );
    const startedAt = createdAt + Math.round(600 + 400 * scatter());
    const endsAt = startedAt + Math.round(status === 'aborted' ? ms / 3 : ms);
    const lost = createdAt < host.outage.since && endsAt > host.outage.since;
    const finishedAt = lost ? Math.max(startedAt, host.outage.since) : endsAt;
    host.freeAt[host.freeAt.indexOf(Math.min(...host.freeAt))] = finishedAt;
    const ending = lost ? ({ status: 'lost', reason: `${host.name} went down` } as const) : ({ status } as const);
    attempts.push({ controller: host.name, createdAt, startedAt, finishedAt, warm: chance(0.88), ...ending });
    if (!lost) return { job, status, createdAt: at, finishedAt, attempts, requestedBy: 'simulated history', log: LOG };
    queuedAt = finishedAt;
  }
}

/** Makes up a month of working days for the sample jobs, with one outage of each controller. Returns how many builds. */
export async function addHistory(app: INestApplication): Promise<number> {
  const database = app.get(Database);
  const now = Date.now();
  const controllers = (await app.get(FleetService).all()).filter(({ name }) => name in SAMPLE_CONTROLLERS);
  const hosts = controllers.map(({ name, executors, capabilities }, index) => {
    const since = workingTime(2 + 4 * index, now);
    const outage = { since, until: since + Math.round((50 + 40 * scatter()) * MINUTE_MS) };
    return { name, capabilities, freeAt: Array<number>(executors).fill(0), outage };
  });

  const arrivals: Arrival[] = [];
  for (const { name: job, versionId } of await readJobs(database)) {
    const pattern = SAMPLE_JOBS[job]?.pattern;
    const needs = needsOfBuild(await app.get(JobVersionsService).get(versionId), '{}');
    const fitting = hosts.filter(({ capabilities }) => meetsAllNeeds(capabilities, needs));
    if (pattern) arrivals.push(...arrivalsOf({ job, pattern, hosts: fitting }, now));
  }
  const simulated = arrivals.sort((a, b) => a.at - b.at).map(simulateBuild);
  const history = simulated.filter(({ finishedAt }) => finishedAt < now);
  await writeHistory(database, history);

  for (const [index, { name, freeAt, outage }] of hosts.entries()) {
    const controller = await app.get(NameDictionary).controllerNumber(name);
    const cuts = [now - DAYS * DAY_MS, outage.since, outage.until, Number(controllers[index]?.createdAt)];
    const spans = [false, true, false].map((down, at) => ({
      controller,
      slots: down ? 0 : freeAt.length,
      down,
      since: new Date(cuts[at] as number),
      until: new Date(cuts[at + 1] as number),
    }));
    await app.get(ControllerSpanRepository).insertAll(database, spans);
  }
  return history.length;
}
