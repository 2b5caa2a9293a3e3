import { createHash } from 'node:crypto';

/* A simple reading of timers, apart from the scheduler's own so that tests don't check that against itself. */

const ALIASES: Record<string, string> = {
  '@yearly': 'H H H H *',
  '@annually': 'H H H H *',
  '@monthly': 'H H H * *',
  '@weekly': 'H H * * H',
  '@daily': 'H H * * *',
  '@midnight': 'H H(0-2) * * *',
  '@hourly': 'H * * * *',
};

const FIELDS = [
  { min: 0, max: 59, read: (time: Date) => time.getUTCMinutes() },
  { min: 0, max: 23, read: (time: Date) => time.getUTCHours() },
  { min: 1, max: 31, hashMax: 28, read: (time: Date) => time.getUTCDate() },
  { min: 1, max: 12, read: (time: Date) => time.getUTCMonth() + 1 },
  { min: 0, max: 6, sunday: 7, read: (time: Date) => time.getUTCDay() },
];

/** Whether a timer is due in this minute, in UTC. `H` is stable for a job, but not the value Jenkins would pick. */
export function cronMatches(spec: string, jobName: string, time: Date): boolean {
  const hash = createHash('md5').update(jobName).digest();
  return spec.split('\n').some((line) => {
    const parts = (ALIASES[line.trim()] ?? line).trim().split(/\s+/);
    if (parts.length !== FIELDS.length) return false;
    return FIELDS.every((field, index) => {
      const value = field.read(time);
      const values = value === 0 && field.sunday ? [0, field.sunday] : [value];
      const terms = parts[index]?.split(',') ?? [];
      return terms.some((term) => values.some((each) => termMatches(term, each, field, hash.readUInt8(index))));
    });
  });
}

function termMatches(term: string, value: number, field: (typeof FIELDS)[number], hash: number): boolean {
  const match = /^(?:\*|(H)(?:\((\d+)-(\d+)\))?|(\d+)(?:-(\d+))?)(?:\/(\d+))?$/.exec(term);
  if (!match) return false;
  const [, hashed, hashFrom, hashTo, from, to, every] = match;
  const low = Number(hashFrom ?? from ?? field.min);
  const high = Number(hashTo ?? to ?? from ?? (hashed && field.hashMax) ?? field.max);
  const step = Number(every ?? 1);
  if (hashed && step === 1) return value === low + (hash % (high - low + 1));
  const first = hashed ? low + (hash % step) : low;
  return value >= first && value <= high && (value - first) % step === 0;
}
