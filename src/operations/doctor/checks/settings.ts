import { diffChars } from 'diff';
import { ALERT_SETTINGS, AlertSettings } from '../../../callbacks/alerts/alert-settings';
import { Settings, settingsSchema, StartError } from '../../../platform/config/settings';
import { POOL_SETTINGS, PoolSettings } from '../../pools/pool-settings';
import type { DoctorCheck } from '../check';

const OF_CLIENTS = ['URL', 'TOKEN', 'TENANT'];
const OF_HOOKS = ['ENROLMENT_TOKEN', 'ENROLMENT_TOKEN_FILE', 'CONTROLLER_NAME', 'CONTROLLER_URL', 'JENKINS_USER'];
const KNOWN = [
  ...Object.keys(settingsSchema.shape),
  ...ALERT_SETTINGS,
  ...POOL_SETTINGS,
  ...['DATA_DIR', ...OF_CLIENTS, ...OF_HOOKS].map((name) => `JSCHED_${name}`),
];

/** Kubernetes sets these for each Service whose name begins with "jsched". */
const isServiceLink = (name: string, value: string) =>
  /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)/.test(name) || (name.endsWith('_PORT') && value.startsWith('tcp://'));

const distance = (one: string, other: string) =>
  diffChars(one, other).reduce((sum, { added, removed, value }) => sum + (added || removed ? value.length : 0), 0);

/** The setting that was probably meant. */
function meantBy(given: string): string | undefined {
  const name = given.toUpperCase();
  const isOurs = name.startsWith('JSCHED');
  const [nearest] = KNOWN.map((known) => ({ known, off: distance(name, known) })).sort((a, b) => a.off - b.off);
  const bare = KNOWN.find((known) => `JSCHED_${known}` === name);
  if (!bare && nearest && nearest.known.includes('_') && nearest.off <= (isOurs ? 3 : 2)) return nearest.known;
  return bare;
}

function refusalsOf(parse: () => unknown): string[] {
  try {
    parse();
    return [];
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    return error.message.split('\n');
  }
}

/** Settings that are invalid, or unknown and probably misspelt. */
export const settings: DoctorCheck = {
  name: 'settings',
  async run({ given, dataFolder }, report) {
    const refusals = [
      ...refusalsOf(() => (dataFolder ? Settings.checkPresent(given) : new Settings(given))),
      ...refusalsOf(() => new AlertSettings(given)),
      ...refusalsOf(() => new PoolSettings(given)),
    ];
    const cureFor = (name: string, otherwise: string) => {
      const meant = KNOWN.includes(name) ? undefined : meantBy(name);
      return meant ? `Rename it to ${meant}.` : otherwise;
    };
    for (const refusal of refusals) {
      const cure = cureFor(refusal.split(' ')[0] ?? '', 'Correct it in the environment or in .env.');
      report.problem('bad_setting', `${refusal}.`, cure);
    }
    for (const [name, value] of Object.entries(given)) {
      if (KNOWN.includes(name) || isServiceLink(name, value)) continue;
      if (refusals.some((refusal) => refusal.startsWith(`${name} `))) continue;
      if (!/^jsched/i.test(name) && !meantBy(name)) continue;
      const cure = cureFor(name, 'Remove it, unless a command or a YAML file of yours names it.');
      report.warning('unknown_setting', `${name} is not a setting, and has no effect.`, cure);
    }
    return 'All are known and valid.';
  },
};
