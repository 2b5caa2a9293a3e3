import fc from 'fast-check';
import { parseCron } from '../../src/jenkins/syntax/cron';
import { CronMinute, MINUTE_MS, nextTicks } from '../../src/jenkins/syntax/cron-ticks';
import { InvalidInput } from '../../src/platform/text/invalid-input';
import { anyText, SEEDED } from '../support/property';

const FIELDS = [
  ['minutes', 0, 59],
  ['hours', 0, 23],
  ['days', 1, 31],
  ['months', 1, 12],
  ['weekdays', 0, 6],
] as const;

/** A range with a step that fits it. */
const rangeIn = (least: number, most: number) =>
  fc
    .tuple(fc.integer({ min: least, max: most }), fc.integer({ min: least, max: most }), fc.nat())
    .map(([a, b, any]) => ({ low: Math.min(a, b), high: Math.max(a, b), step: 1 + (any % (Math.abs(a - b) + 1)) }));
const ranges = fc.tuple(...FIELDS.map(([, least, most]) => rangeIn(least, most)));
const written = (fields, form: (low: number, high: number) => string) =>
  fields.map(({ low, high, step }) => `${form(low, high)}/${step}`).join(' ');
const plain = (fields) => written(fields, (low, high) => `${low}-${high}`);
const hashed = (fields) => written(fields, (low, high) => `H(${low}-${high})`);
const from = (first: number, { high, step }) =>
  Array.from({ length: 60 }, (_, value) => value).filter(
    (it) => it >= first && it <= high && (it - first) % step === 0,
  );

describe('any timer', () => {
  it('counts a step from the start of its range, and with H from a place within the first step', () => {
    fc.assert(
      fc.property(ranges, anyText, (fields, job) => {
        const [[exact], [spread]] = [parseCron(plain(fields), job), parseCron(hashed(fields), job)];
        for (const [index, [name]] of FIELDS.entries()) {
          const { low, high, step } = fields[index];
          const [first] = spread[name];
          expect(exact[name]).toEqual(from(low, fields[index]));
          expect(spread[name]).toEqual(step === 1 ? [first] : from(first, fields[index]));
          expect(first >= low && first <= (step === 1 ? high : low + step - 1)).toBe(true);
        }
      }),
      SEEDED,
    );
  });

  it('means the same with CRLF, a BOM, comments, tabs and spaces', () => {
    fc.assert(
      fc.property(fc.array(ranges, { minLength: 1, maxLength: 3 }), anyText, (lines, job) => {
        const clean = lines.map(hashed);
        const untidy = clean.map((line) => ` ${line.replaceAll(' ', ' \t')}\t\r\n\r\n  # 每晚 H H`);
        expect(parseCron(`\uFEFF${untidy.join('\r\n')}`, job)).toEqual(parseCron(clean.join('\n'), job));
      }),
      SEEDED,
    );
  });

  it('is read, or refused with a reason', () => {
    const nearly = fc.array(fc.string({ unit: fc.constantFrom(...'0159*H()-/,@'), maxLength: 5 }), { maxLength: 6 });
    fc.assert(
      fc.property(
        fc.oneof(
          anyText,
          nearly.map((fields) => fields.join(' ')),
        ),
        (spec) => {
          let lines;
          try {
            lines = parseCron(spec, 'app');
          } catch (error) {
            return error instanceof InvalidInput;
          }
          return lines.every((line) => FIELDS.every(([name]) => line[name].length > 0));
        },
      ),
      { ...SEEDED, numRuns: 3000 },
    );
  });

  it('shows as its next ticks the minutes in which it fires, across a change of daylight saving', () => {
    const changes = {
      'Europe/Berlin': '2031-10-25',
      'America/New_York': '2031-03-08',
      'Australia/Lord_Howe': '2031-04-04T12:00Z',
    };
    const windows = Object.entries(changes).map(([zone, day]) => ({
      zone,
      minutes: Array.from({ length: 2400 }, (_, index) => new CronMinute(Date.parse(day) + index * MINUTE_MS)),
    }));
    fc.assert(
      fc.property(ranges, fc.constantFrom(...windows), fc.nat(1200), (fields, { zone, minutes }, start) => {
        const lines = parseCron(`${plain(fields.slice(0, 2))} * * *`, 'app');
        const fired = minutes.slice(start + 1).flatMap((minute) => (minute.isTickOf(lines, zone) ? minute.at : []));
        const shown = nextTicks(lines, zone, new Date(minutes[start].at), fired.length + 1).map(Number);
        expect(shown.slice(0, -1)).toEqual(fired);
        expect(shown.at(-1)).toBeGreaterThan(minutes.at(-1).at);
      }),
      { ...SEEDED, numRuns: 60 },
    );
  });
});

it.each([
  ['an hour that is skipped has no tick', '30 2 * * *', '2031-03-29T12:00Z', ['2031-03-31T00:30', '2031-04-01T00:30']],
  ['an hour that is repeated has two', '30 2 * * *', '2031-10-25T12:00Z', ['2031-10-26T00:30', '2031-10-26T01:30']],
  ['the day and the weekday must both fit', '0 12 29 2 1', '2031-01-01T00:00Z', ['2044-02-29T11:00']],
])('%s', (_, spec, after, wanted) => {
  const ticks = nextTicks(parseCron(spec, 'app'), 'Europe/Berlin', new Date(after), wanted.length);
  expect(ticks.map((tick) => tick.toISOString().slice(0, 16))).toEqual(wanted);
});

it('has no next tick on a date that never comes', () => {
  expect(nextTicks(parseCron('0 0 31 2 *', 'app'), 'UTC', new Date(), 1)).toEqual([]);
});
