import { sizeText } from '../../platform/text/size-text';
import { diskShortfall, fleetSettingsInput } from './fleet-settings';

const GB = 2 ** 30;
const thresholdOf = (cleanBelow: unknown) => fleetSettingsInput.safeParse({ cleanBelow }).data?.cleanBelow;

it.each([
  ['10GB', '10GB'],
  [' 10 gib ', '10GB'],
  ['1.50t', '1.5TB'],
  ['512k', '512KB'],
  ['007B', '7B'],
  ['15 %', '15%'],
  ['99.9%', '99.9%'],
  [0, '0'],
  ['0%', '0'],
  ['0.0GB', '0'],
])('reads the threshold %j as %s, and that as itself', (given, threshold) =>
  expect([thresholdOf(given), thresholdOf(threshold)]).toEqual([threshold, threshold]),
);

it.each([10, '10', '', 'GB', '100%', '-1GB', '1e3MB', '1,5GB', '10PB', '10GB free', null, true])(
  'refuses the threshold %j',
  (given) => expect(thresholdOf(given)).toBeUndefined(),
);

it.each([
  ['10GB', { free: 4 * GB, total: 100 * GB }, 6 * GB],
  ['4GB', { free: 4 * GB, total: 100 * GB }, 0],
  ['1.5KB', { free: 1000, total: GB }, 536],
  ['10%', { free: 4 * GB, total: 50 * GB }, GB],
  ['10%', { free: GB, total: 0 }, GB],
  ['0', { free: 0, total: GB }, 0],
  ['10GB', null, 0],
])('finds that for %s, %j lacks %i bytes', (threshold, disk, bytes) =>
  expect(diskShortfall(disk, threshold)).toBe(bytes),
);

it.each([
  [0, '0 B'],
  [1023, '1023 B'],
  [1536, '1.5 KB'],
  [2 * GB, '2 GB'],
  [2 ** 51, '2048 TB'],
])('writes %i bytes as %s', (bytes, text) => expect(sizeText(bytes)).toBe(text));

it.each([
  ['7d', 604_800],
  ['Never', 'never'],
  [0, undefined],
])('reads the age %j as %s', (keepWorkspaces, seconds) =>
  expect(fleetSettingsInput.safeParse({ keepWorkspaces }).data?.keepWorkspaces).toBe(seconds),
);
