import type { JobPolicy } from '../../../jobs/jobs.dto';
import type { ReadinessDto } from '../../../operations/maintenance/inventory/readiness.api';
import { groupBy } from '../../../platform/util/group-by';
import { type Flags, words } from '../../flags/flags';
import { fieldsText, tableText } from '../../terminal/table';
import { firstFew } from '../../terminal/text';

/* What a job needs on a controller: the flags that state it, and the table of which controllers have it. */

type Needs = ReadinessDto['needs'];
type ControllerReadiness = ReadinessDto['controllers'][number];

export interface UsesOptions {
  usesCredentials?: string[];
  usesInstallations?: string[];
  usesIgnore?: string[];
}
export const USES_FLAGS: Flags = {
  '--uses-credentials <ids>': { about: "credentials that it needs and its config.xml doesn't name", parse: words },
  '--uses-installations <names>': { about: 'the same for tool installations', parse: words },
  '--uses-ignore <names>': {
    about: 'those in its config.xml that a controller need not have, or "hook"',
    parse: words,
  },
};

export const usesFromFlags = (flags: UsesOptions): Partial<JobPolicy['uses']> => ({
  credentials: flags.usesCredentials,
  installations: flags.usesInstallations,
  ignore: flags.usesIgnore,
});

export const usesFields = ({ credentials, installations, ignore }: JobPolicy['uses']) => ({
  'Uses credentials': credentials,
  'Uses installations': installations,
  'Does without': ignore,
});

const namesIn = ({ plugins, credentials, installations }: Needs) => ({
  plugin: plugins,
  credential: credentials,
  installation: installations.map(({ kind, name }) => (kind ? `${name} (${kind})` : name)),
});

function verdictOf({ matches, lacks, unchecked }: ControllerReadiness): string {
  const lacking = Object.entries(namesIn(lacks)).flatMap(([noun, names]) =>
    names.length > 0 ? `lacks the ${noun}${names.length > 1 ? 's' : ''} ${names.join(', ')}` : [],
  );
  const remarks = [
    ...(matches ? [] : ["is not for the job's requirements or its tenant"]),
    ...lacking,
    ...(unchecked.length > 0 ? [`its ${unchecked.join(' and ')} can't be read`] : []),
  ];
  return remarks.join('; ') || 'has all that it needs';
}

const canRun = ({ matches, ready }: ControllerReadiness) => matches && ready;
const readyOf = (readiness: ControllerReadiness) => canRun(readiness) && (readiness.unchecked.length === 0 || 'maybe');

/** Controllers with the same verdict share a line, unless `each` is set. Those that can run the job come first. */
export function readinessText({ job, needs, controllers }: ReadinessDto, each: boolean): string[] {
  const { plugin, credential, installation } = namesIn(needs);
  const fields = fieldsText({
    Job: job,
    Plugins: plugin,
    Credentials: credential,
    Installations: installation,
    'Can run on': `${controllers.filter(canRun).length} of ${controllers.length} controllers`,
  });
  if (controllers.length === 0) return [fields];
  const sorted = controllers.toSorted(
    (a, b) => Number(canRun(b)) - Number(canRun(a)) || Number(b.matches) - Number(a.matches),
  );
  const groups = groupBy(sorted, (readiness) => (each ? readiness.controller : verdictOf(readiness)));
  const table = tableText([...groups.values()], {
    COUNT: (alike) => alike.length,
    CONTROLLERS: (alike) => firstFew(alike.map(({ controller }) => controller)),
    READY: ([first]) => first && readyOf(first),
    VERDICT: ([first]) => first && verdictOf(first),
  });
  return [fields, table];
}
