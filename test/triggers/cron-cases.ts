const NAMES = [
  'app',
  'App',
  'nightly-build',
  'team/app',
  'team a/构建/release 2.0',
  'déploiement',
  'a/b/c/d',
  '🚀 ship',
];

const HASHED = [
  'H * * * *',
  'H H * * *',
  'H H H H H',
  'H/15 * * * *',
  'H/7 H/5 H/3 H/2 H/2',
  'H(0-29)/10 H(9-16)/2 * * 1-5',
  'H(0-31) H(4-7) H(29-31) * H(0-7)',
  'H,H,H H,12 * * *',
  'H * * * *\nH * * * *\n# a third\n\n  H H * * *  ',
  '@yearly',
  '@annually',
  '@monthly',
  '@weekly',
  '@daily',
  '@midnight',
  '@hourly',
  'TZ=Asia/Shanghai\r\nH H(0-7) * * *\r\n',
  'H/1 H/24 * * *',
  'H(5-5) H(3-4)/2 * * *',
  'TZ=America/New_York\n@daily\nH 3 * * *',
];

const PLAIN = [
  '* * * * *',
  '*/20 */6 */10 */3 */2',
  '0 0 * * 7',
  '0 0 * * 5-7',
  '45 9-16/2 * * 1-5',
  '0 0 30 3 0',
  '0 0 30 3 1',
  '0\t12  *\t* *',
  '007 08 * * *',
  '*/100 * * * *',
  '0 0 31 2 *',
  '30 2 * * *',
  '*/30 1-3 * * *',
  'TZ=Europe/London\n30 1 * * *',
  'TZ=Asia/Kathmandu\n0 0 * * *',
  'TZ=Australia/Lord_Howe\n15 2 * * *',
  'TZ=PRC\n0 8 * * *',
  'TZ=Etc/GMT-8\n0 8 * * *',
  '  TZ=UTC  \n0 8 * * *',
  '# only a comment',
];

const BAD = [
  '* * * *',
  '* * * * * *',
  '60 * * * *',
  '* 24 * * *',
  '* * 0 * *',
  '* * * 13 *',
  '* * * * 8',
  '5-1 * * * *',
  '*/0 * * * *',
  '5/10 * * * *',
  'H/61 * * * *',
  'H(0-5)/7 * * * *',
  'H(30-10) * * * *',
  'H(0-60) * * * *',
  '* * H/29 * *',
  'h * * * *',
  '* * * * MON',
  '0 0 ? * *',
  '0 0 L * *',
  '1,,2 * * * *',
  '1, 2 * * * *',
  '0 0 * * * # nightly',
  '@reboot',
  '@Daily',
  '@daily 5',
  'TZ=Mars/Olympus\n* * * * *',
  'TZ=GMT+8\n* * * * *',
  'TZ=\n* * * * *',
  '# zone\nTZ=UTC\n* * * * *',
  '\nTZ=UTC\n* * * * *',
  '０ 0 * * *',
];

/** Each hashed spec comes under three names. */
export const CASES = [
  ...HASHED.flatMap((spec, index) => [0, 3, 5].map((step) => ({ job: NAMES[(index + step) % NAMES.length], spec }))),
  ...[...PLAIN, ...BAD].map((spec, index) => ({ job: NAMES[index % NAMES.length], spec })),
];

export const DEFAULT_ZONE = 'Europe/Berlin';

/** Three days around each change of daylight saving, in Europe and on Lord Howe Island. */
export const WINDOWS = ['2031-03-29', '2031-04-04', '2031-10-03', '2031-10-25'].map((day) => Date.parse(day));
export const WINDOW_MINUTES = 3 * 24 * 60;
