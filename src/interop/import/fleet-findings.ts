import { describeNeed, meetsAllNeeds, meetsNeed } from '../../fleet/capabilities/needs';
import { adviceForUnservedTenant, type Controller, servesTenant } from '../../fleet/controllers/controller.entity';
import {
  isTooSmall,
  missingCredentials,
  missingInstallations,
  missingPlugins,
  needsOfBuild,
  pluginsOf,
  usesOf,
} from '../../jobs/controller-fit';
import type { JobRequirements } from '../../jobs/versions/job-version.entity';
import { listed, quoted } from '../../platform/text/words';
import type { ImportFinding } from './import.dto';

interface JobToPlace {
  job: { name: string; tenant: string };
  version: JobRequirements;
  /** The URL of the Jenkins that has the original under the same name. */
  original: string | null;
}

const LACKS = [
  {
    code: 'missing_plugins',
    noun: 'plugin',
    missing: missingPlugins,
    cure: (lacked: string[]) => `Run "jsched plugins install ${lacked.join(' ')} --all".`,
  },
  {
    code: 'missing_credentials',
    noun: 'credential',
    missing: missingCredentials,
    cure: () => 'Add it there under the same id, and run "jsched controllers refresh --all".',
  },
  {
    code: 'missing_tools',
    noun: 'tool installation',
    missing: (controller: Controller, subject: JobToPlace) =>
      missingInstallations(controller, subject).map(({ name }) => name),
    cure: () =>
      'Add it there under the same name, in Manage Jenkins > Tools, and run "jsched controllers refresh --all".',
  },
];

const namesOf = (controllers: Controller[]) => listed(controllers.map(({ name }) => name));

function noMatch(fleet: Controller[], open: Controller[], { job, version }: JobToPlace): ImportFinding {
  const needs = needsOfBuild(version);
  const closed = fleet.filter(
    (it) => it.approved && !servesTenant(it, job.tenant) && meetsAllNeeds(it.capabilities, needs),
  );
  if (open.some(({ capabilities }) => meetsAllNeeds(capabilities, needs))) {
    const message = `No controller that fits has the ${version.policy.slots} executors that it takes.`;
    return {
      level: 'blocks',
      code: 'no_controller',
      message,
      cure: 'Give one more executors, or the job fewer slots.',
    };
  }
  if (closed.length > 0) {
    const message = `No controller that fits takes the builds of the tenant "${job.tenant}".`;
    return {
      level: 'blocks',
      code: 'no_controller',
      message,
      cure: `An operator ${adviceForUnservedTenant(closed, job.tenant)}.`,
    };
  }
  const unmet = needs.filter((need) => !open.some(({ capabilities }) => meetsNeed(capabilities, need)));
  const wanted = (unmet.length > 0 ? unmet : needs).map(describeNeed);
  const [message, cure] =
    open.length === 0
      ? [`No controller takes the builds of the tenant "${job.tenant}".`, 'Add one with "jsched controllers register".']
      : [
          `No controller has ${wanted.join(unmet.length > 0 ? ' or ' : ' together with ')}.`,
          'State what a controller has with "jsched controllers register NAME --label ... --tool ...", or change what the job requires with "jsched jobs save".',
        ];
  return { level: 'blocks', code: 'no_controller', message, cure };
}

function lacking(controllers: Controller[], subject: JobToPlace, level: ImportFinding['level']): ImportFinding[] {
  return LACKS.flatMap(({ code, noun, missing, cure }) => {
    const short = controllers.filter((controller) => missing(controller, subject).length > 0);
    const lacked = [...new Set(short.flatMap((controller) => missing(controller, subject)))];
    const what = `the ${noun}${lacked.length > 1 ? 's' : ''} ${listed(lacked.map(quoted), 20)}`;
    const message = `It needs ${what}, missing on ${namesOf(short)}.`;
    return lacked.length > 0 ? { level, code, message, cure: cure(lacked) } : [];
  });
}

function unchecked(ready: Controller[], subject: JobToPlace): ImportFinding[] {
  const needsInventory = Object.values(usesOf(subject.version)).flat().length > 0;
  const blind = ready.filter(
    ({ plugins, inventory }) => (!plugins && pluginsOf(subject).length > 0) || (!inventory && needsInventory),
  );
  const message = `Its plugins, credentials and tools could not be checked on ${namesOf(blind)}.`;
  const cure = "Give the scheduler's user there the Overall/Administer permission, or run a trial build.";
  return blind.length > 0 ? [{ level: 'attention', code: 'unchecked', message, cure }] : [];
}

/** Which controllers can run a job, whatever their state now, and what the others lack. */
export function fleetFindings(
  fleet: Controller[],
  subject: JobToPlace,
): { controllers: string[]; findings: ImportFinding[] } {
  const open = fleet.filter((controller) => controller.approved && servesTenant(controller, subject.job.tenant));
  const needs = needsOfBuild(subject.version);
  const matching = open.filter((it) => meetsAllNeeds(it.capabilities, needs) && !isTooSmall(it, subject.version));
  // What is missing is said along with the rest, and not only once a controller matches.
  if (matching.length === 0)
    return { controllers: [], findings: [noMatch(fleet, open, subject), ...lacking(open, subject, 'attention')] };

  const ready = matching.filter((controller) =>
    LACKS.every(({ missing }) => missing(controller, subject).length === 0),
  );
  const free = ready.filter(({ url }) => url !== subject.original);
  const findings = [...lacking(matching, subject, ready.length > 0 ? 'note' : 'blocks'), ...unchecked(ready, subject)];
  if (ready.length > 0 && free.length === 0) {
    const message = `Only ${namesOf(ready)} can run it, and the original stands there under the same name.`;
    findings.push({
      level: 'blocks',
      code: 'needs_adoption',
      message,
      cure: `Cut over with --adopt ${namesOf(ready)}.`,
    });
  }
  return { controllers: free.map(({ name }) => name), findings };
}
