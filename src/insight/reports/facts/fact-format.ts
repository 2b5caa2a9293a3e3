import type { AttemptStatus, BuildStatus } from '../../../builds/lifecycle/status';
import { DAY_MS } from '../../../platform/database/clock';

// What reports remember of each build and attempt, and how that is packed into `report_blocks`. The layouts and the
// codes are a stored format: a change needs a new series.

/** The stored code of each status. Builds and attempts share the code of a status that both have. */
export const STATUS_CODES = {
  queued: 0,
  starting: 1,
  running: 2,
  succeeded: 3,
  unstable: 4,
  failed: 5,
  aborted: 6,
  lost: 7,
  expired: 8,
  error: 9,
  refused: 10,
  withdrawn: 11,
  moved: 12,
} satisfies Record<BuildStatus | AttemptStatus, number>;

/** Stands for "no controller" or "no requirement". */
export const NONE = 0;
const NO_DURATION = 2 ** 32 - 1;

/** The day of a block, counted from 1970 in UTC. */
export const dayOf = (time: number): number => Math.floor(time / DAY_MS);

/** Clamps a duration to what four bytes hold, which is 49 days. */
const storable = (ms: number) => Math.min(Math.max(ms, 0), NO_DURATION - 1);

export interface Fact {
  endedAt: number;
  jobId: number;
  /** The controller's id in `report_names`. For a build, it is the controller of the last attempt. */
  controller: number;
  status: number;
}

export interface BuildFact extends Fact {
  requirement: number;
  waitMs: number;
  /** -1 unless the build ran to its end. */
  durationMs: number;
}

export interface AttemptFact extends Fact {
  slots: number;
  occupiedMs: number;
  ran: boolean;
  warm: boolean;
  rerun: boolean;
}

export type SeriesName = 'builds' | 'attempts';

/** How one kind of fact is packed and unpacked. */
export interface FactSeries<Kind extends Fact> {
  name: SeriesName;
  bytes: number;
  /** The earliest time to which the fact matters. An attempt has used its slots since before it ended. */
  beganAt(fact: Kind): number;
  write(view: DataView, at: number, fact: Kind): void;
  read(view: DataView, at: number, dayBeganAt: number): Kind;
}

function writeHead(view: DataView, at: number, { endedAt, jobId, controller, status }: Fact): void {
  view.setUint32(at, endedAt % DAY_MS, true);
  view.setUint32(at + 4, jobId, true);
  view.setUint32(at + 8, controller, true);
  view.setUint8(at + 12, status);
}

export const BUILD_SERIES: FactSeries<BuildFact> = {
  name: 'builds',
  bytes: 25,
  beganAt: ({ endedAt }) => endedAt,
  write(view, at, fact) {
    writeHead(view, at, fact);
    view.setUint32(at + 13, fact.requirement, true);
    view.setUint32(at + 17, storable(fact.waitMs), true);
    view.setUint32(at + 21, fact.durationMs < 0 ? NO_DURATION : storable(fact.durationMs), true);
  },
  read(view, at, dayBeganAt) {
    const durationMs = view.getUint32(at + 21, true);
    return {
      endedAt: dayBeganAt + view.getUint32(at, true),
      jobId: view.getUint32(at + 4, true),
      controller: view.getUint32(at + 8, true),
      status: view.getUint8(at + 12),
      requirement: view.getUint32(at + 13, true),
      waitMs: view.getUint32(at + 17, true),
      durationMs: durationMs === NO_DURATION ? -1 : durationMs,
    };
  },
};

export const ATTEMPT_SERIES: FactSeries<AttemptFact> = {
  name: 'attempts',
  bytes: 20,
  beganAt: ({ endedAt, occupiedMs }) => endedAt - occupiedMs,
  write(view, at, fact) {
    writeHead(view, at, fact);
    view.setUint32(at + 13, storable(fact.occupiedMs), true);
    view.setUint16(at + 17, fact.slots, true);
    view.setUint8(at + 19, Number(fact.ran) | (Number(fact.warm) << 1) | (Number(fact.rerun) << 2));
  },
  read(view, at, dayBeganAt) {
    const flags = view.getUint8(at + 19);
    return {
      endedAt: dayBeganAt + view.getUint32(at, true),
      jobId: view.getUint32(at + 4, true),
      controller: view.getUint32(at + 8, true),
      status: view.getUint8(at + 12),
      occupiedMs: view.getUint32(at + 13, true),
      slots: view.getUint16(at + 17, true),
      ran: (flags & 1) > 0,
      warm: (flags & 2) > 0,
      rerun: (flags & 4) > 0,
    };
  },
};

export function packFacts<Kind extends Fact>(series: FactSeries<Kind>, facts: Kind[]): Buffer {
  const view = new DataView(new ArrayBuffer(facts.length * series.bytes));
  facts.forEach((fact, index) => series.write(view, index * series.bytes, fact));
  return Buffer.from(view.buffer);
}
