import { CheckSkipped, type DoctorCheck } from '../check';
import type { DoctorContext } from '../doctor-context';

const TOLERANCE_MS = 5000;

interface Source {
  name: string;
  /** What goes wrong when this clock is off. */
  harm: string;
  read(): Promise<number>;
}

async function sourcesOf(context: DoctorContext): Promise<Source[]> {
  const database = async () => {
    const [row] = await (await context.database()).rows<{ now: Date }>('SELECT UTC_TIMESTAMP(3) AS now');
    return Number(row?.now);
  };
  const redis = async () => Number((await (await context.redis()).time())[0]) * 1000;
  // Connecting is no part of a reading's round trip.
  const [registered] = await Promise.all([
    context.controllers().catch(() => []),
    context.redis().catch(() => undefined),
  ]);
  return [
    { name: 'the database', harm: 'Timers go by it, and receivers refuse webhooks from 5 minutes off', read: database },
    { name: 'this machine', harm: 'Logs, certificates and S3 signatures go by it', read: async () => Date.now() },
    { name: 'Redis', harm: 'Its keys expire by it', read: redis },
    ...registered.flatMap(({ name, client }) => {
      const harm = 'The times in its builds and their files go by it';
      return client
        ? { name: `the controller ${name}`, harm, read: () => client.controller.time(context.serverTimeoutMs / 2) }
        : [];
    }),
  ];
}

/** How far the source is ahead of the monotonic clock, give or take `doubt`. Empty if it doesn't answer, which other checks report. */
async function readingOf(source: Source) {
  const before = performance.now();
  const time = await source.read().catch(() => NaN);
  const after = performance.now();
  return Number.isNaN(time) ? [] : [{ ...source, ahead: time - (before + after) / 2, doubt: (after - before) / 2 }];
}

/** No clock is known to be right, so each is compared with the one that most agree with. */
export const clocks: DoctorCheck = {
  name: 'clocks',
  async run(context, report) {
    const readings = (await Promise.all((await sourcesOf(context)).map(readingOf))).flat();
    type Reading = (typeof readings)[number];
    const agree = (one: Reading, other: Reading) =>
      Math.abs(one.ahead - other.ahead) <= TOLERANCE_MS + one.doubt + other.doubt;
    const support = (one: Reading) => readings.filter((other) => agree(one, other)).length;
    const [usual] = readings.toSorted((one, other) => support(other) - support(one));
    if (!usual || readings.length < 2) throw new CheckSkipped('It needs a store.');
    for (const reading of readings.filter((each) => !agree(each, usual))) {
      const seconds = Math.round((reading.ahead - usual.ahead) / 1000);
      const off = `${Math.abs(seconds)} s ${seconds > 0 ? 'ahead of' : 'behind'}`;
      const message = `The clock of ${reading.name} is ${off} that of ${usual.name}. ${reading.harm}.`;
      report.warning('clock_off', message, 'Keep both on time with NTP.');
    }
    return `${readings.length} clocks agree within ${TOLERANCE_MS / 1000} s.`;
  },
};
