import fc from 'fast-check';
import { SEEDED } from '../../../test/support/property';
import { DAY_MS } from '../../platform/database/clock';
import { Distribution } from './aggregation/distribution';
import { PERIODS, Periods, windowOf } from './aggregation/periods';
import { asText } from './csv';
import { ATTEMPT_SERIES, BUILD_SERIES, packFacts } from './facts/fact-format';

describe('a distribution', () => {
  it('is exact up to 1,000 values and within 1% beyond, however it is merged', () => {
    const sizes = fc.array(fc.constantFrom(1, 7, 400, 1000, 1001), { minLength: 1, maxLength: 3 });
    const property = fc.property(
      sizes,
      fc.integer({ min: 2, max: 2 ** 31 }),
      fc.constantFrom(0.5, 0.95),
      (parts, most, share) => {
        const all = [];
        const merged = new Distribution();
        for (const size of parts) {
          const part = new Distribution();
          for (let index = 0; index < size; index++) part.add(all[all.push((all.length ** 2 * 7919) % most) - 1]);
          merged.merge(part);
        }
        all.sort((a, b) => a - b);
        const rank = share * (all.length - 1);
        const exact = all[Math.floor(rank)] + (all[Math.ceil(rank)] - all[Math.floor(rank)]) * (rank % 1);
        expect(merged.approximate).toBe(all.length > 1000);
        expect(Math.abs(merged.quantile(share) - exact)).toBeLessThanOrEqual(merged.approximate ? exact / 100 : 0);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 100 });
  });
});

describe('periods', () => {
  const labelsOf = (since, until, period, timeZone) =>
    new Periods(windowOf({ since, until, timeZone }, new Date()), period, timeZone).labels;

  it('have an hour twice when the clocks go back', () => {
    expect(labelsOf('2025-11-02T00:00', '2025-11-02T02:00', 'hour', 'America/New_York')).toEqual([
      '2025-11-02T00:00:00-04:00',
      '2025-11-02T01:00:00-04:00',
      '2025-11-02T01:00:00-05:00',
    ]);
  });

  it('begin a day at one where the clocks skip midnight, and a week on Monday', () => {
    expect(labelsOf('2025-09-07', '2025-09-09', 'day', 'America/Santiago')).toEqual([
      '2025-09-07T01:00:00-03:00',
      '2025-09-08T00:00:00-03:00',
    ]);
    expect(labelsOf('2025-03-09', '2025-03-11', 'week', 'utc')).toEqual([
      '2025-03-03T00:00:00Z',
      '2025-03-10T00:00:00Z',
    ]);
  });

  it('count days back from today in the zone', () => {
    const { since } = windowOf({ since: '2D', timeZone: 'Asia/Shanghai' }, new Date('2025-03-10T20:00Z'));
    expect(new Date(since)).toEqual(new Date('2025-03-10T00:00+08:00'));
  });

  it('share out the part of a stretch that is in the window, losing none', () => {
    const window = { since: Date.parse('2025-03-25T07:11Z'), until: Date.parse('2025-04-08T19:00Z') };
    const time = fc.integer({ min: window.since - DAY_MS, max: window.until + DAY_MS });
    const all = ['Europe/Berlin', 'Australia/Lord_Howe'].flatMap((zone) =>
      PERIODS.map((it) => new Periods(window, it, zone)),
    );
    const property = fc.property(fc.constantFrom(...all), time, fc.nat(3 * DAY_MS), (periods, from, ms) => {
      let total = 0;
      periods.split(from, from + ms, (_, part) => (total += part));
      expect(total).toBe(Math.max(0, Math.min(from + ms, window.until) - Math.max(from, window.since)));
    });
    fc.assert(property, SEEDED);
  });
});

describe('text for a spreadsheet', () => {
  it.each([
    '=A1',
    '+1',
    '-x',
    '@SUM',
    ' =A1',
    '＝A1',
    '007',
    '1.20',
    '1e5',
    '1E+5',
    '3-4',
    'mar-1',
    '2 June',
    '9am',
    'TRUE',
    '#N/A',
  ])('marks %s as text', (name) => expect(asText(name)).toBe(`'${name}`));
  it.each(['shop/api', 'java-1', 'march', '构建', 'a=b', 'e2e', 'junit5', 'marketing-1', 'pm2'])(
    'leaves %s as it is',
    (name) => expect(asText(name)).toBe(name),
  );
  it('comes to an end with a long name that is nearly a date', () => {
    const name = `${'marjune'.repeat(36)}1_`;
    expect(asText(name)).toBe(name);
  });
});

describe('stored facts', () => {
  const head = { endedAt: 3 * DAY_MS + 1, jobId: 2, controller: 3, status: 4 };
  it.each([
    [BUILD_SERIES, { ...head, requirement: 5, waitMs: 6, durationMs: -1 }, '0500000006000000ffffffff'],
    [ATTEMPT_SERIES, { ...head, occupiedMs: 5, slots: 6, ran: true, warm: false, rerun: true }, '05000000060005'],
  ])('keep their layout: %#', (series, fact, tail) => {
    const bytes = packFacts(series, [fact]);
    expect(bytes.toString('hex')).toBe(`01000000020000000300000004${tail}`);
    expect(series.read(new DataView(bytes.buffer), 0, 3 * DAY_MS)).toEqual(fact);
  });
});
