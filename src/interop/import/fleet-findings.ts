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
import { missingStepLabels, whyNodeIsUnfit } from '../../jobs/node-fit';
import type { JobRequirements } from '../../jobs/versions/job-version.entity';
import { listed, quoted } from '../../platform/text/words';
import type { ImportFinding } from './import.dto';

// Compares what an imported job needs with what the fleet's controllers have.

interface JobToPlace {
  job: { name: string; tenant: string };
  version: JobRequirements;
  /** The URL of the Jenkins that has the original under the same name. */
  original: string | null;
}

const CHECKS = [
  {
    code: 'missing_labels',
    noun: 'label',
    missing: missingStepLabels,
    cure: () =>
      'State it with "jsched controllers register NAME --label ...", or give the controller an agent that has it.',
  },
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

const NODE_CURE = 'See the warnings of "jsched controllers get NAME".';

const namesOf = (controllers: Controller[]) => listed(controllers.map(({ name }) => name));

function noControllerFinding(fleet: Controller[], serving: Controller[], { job, version }: JobToPlace): ImportFinding {
  const needs = needsOfBuild(version);
  const ofOtherTenants = fleet.filter(
    (it) => it.approved && !servesTenant(it, job.tenant) && meetsAllNeeds(it.capabilities, needs),
  );
  if (serving.some(({ capabilities }) => meetsAllNeeds(capabilities, needs))) {
    const message = `No controller that fits has the ${version.policy.slots} executors that it takes.`;
    return {
      level: 'blocks',
      code: 'no_controller',
      message,
      cure: 'Give one more executors, or the job fewer slots.',
    };
  }
  if (ofOtherTenants.length > 0) {
    const message = `No controller that fits takes the builds of the tenant "${job.tenant}".`;
    return {
      level: 'blocks',
      code: 'no_controller',
      message,
      cure: `An operator ${adviceForUnservedTenant(ofOtherTenants, job.tenant)}.`,
    };
  }
  const unmet = needs.filter((need) => !serving.some(({ capabilities }) => meetsNeed(capabilities, need)));
  const wanted = (unmet.length > 0 ? unmet : needs).map(describeNeed);
  const [message, cure] =
    serving.length === 0
      ? [`No controller takes the builds of the tenant "${job.tenant}".`, 'Add one with "jsched controllers register".']
      : [
          `No controller has ${wanted.join(unmet.length > 0 ? ' or ' : ' together with ')}.`,
          'State what a controller has with "jsched controllers register NAME --label ... --tool ...", or change what the job requires with "jsched jobs save".',
        ];
  return { level: 'blocks', code: 'no_controller', message, cure };
}

function missingFindings(
  controllers: Controller[],
  subject: JobToPlace,
  level: ImportFinding['level'],
): ImportFinding[] {
  return CHECKS.flatMap(({ code, noun, missing, cure }) => {
    const short = controllers.filter((controller) => missing(controller, subject).length > 0);
    const lacked = [...new Set(short.flatMap((controller) => missing(controller, subject)))];
    const what = `the ${noun}${lacked.length > 1 ? 's' : ''} ${listed(lacked.map(quoted), 20)}`;
    const message = `It needs ${what}, missing on ${namesOf(short)}.`;
    return lacked.length > 0 ? { level, code, message, cure: cure(lacked) } : [];
  });
}

function uncheckedFindings(ready: Controller[], subject: JobToPlace): ImportFinding[] {
  const needsInventory = Object.values(usesOf(subject.version)).flat().length > 0;
  const notSurveyed = ready.filter(
    ({ plugins, inventory }) => (!plugins && pluginsOf(subject).length > 0) || (!inventory && needsInventory),
  );
  const message = `Its plugins, credentials and tools could not be checked on ${namesOf(notSurveyed)}.`;
  const cure = "Give the scheduler's user there the Overall/Administer permission, or run a trial build.";
  return notSurveyed.length > 0 ? [{ level: 'attention', code: 'unchecked', message, cure }] : [];
}

/** Which controllers can run a job, whatever their health now, and what the others lack. */
export function fleetFindings(
  fleet: Controller[],
  subject: JobToPlace,
): { controllers: string[]; findings: ImportFinding[] } {
  const serving = fleet.filter((controller) => controller.approved && servesTenant(controller, subject.job.tenant));
  const needs = needsOfBuild(subject.version);
  const matching = serving.filter((it) => meetsAllNeeds(it.capabilities, needs) && !isTooSmall(it, subject.version));
  // Missing plugins, credentials and tools are reported now too, and not only once a controller matches.
  if (matching.length === 0)
    return {
      controllers: [],
      findings: [noControllerFinding(fleet, serving, subject), ...missingFindings(serving, subject, 'attention')],
    };

  const unfit = matching.flatMap((controller) => {
    const why = whyNodeIsUnfit(controller, { ...subject, needs });
    return why ? { controller, message: `${controller.name} ${why}.` } : [];
  });
  const ready = matching.filter(
    (controller) =>
      !unfit.some((it) => it.controller === controller) &&
      CHECKS.every(({ missing }) => missing(controller, subject).length === 0),
  );
  const level = ready.length > 0 ? 'note' : 'blocks';
  const withoutOriginal = ready.filter(({ url }) => url !== subject.original);
  const findings: ImportFinding[] = [
    ...missingFindings(matching, subject, level),
    ...unfit
      .slice(0, 1)
      .map(({ message }): ImportFinding => ({ level, code: 'node_not_set_up', message, cure: NODE_CURE })),
    ...uncheckedFindings(ready, subject),
  ];
  if (ready.length > 0 && withoutOriginal.length === 0) {
    const message = `Only ${namesOf(ready)} can run it, and the original stands there under the same name.`;
    findings.push({
      level: 'blocks',
      code: 'needs_adoption',
      message,
      cure: `Cut over with --adopt ${namesOf(ready)}.`,
    });
  }
  return { controllers: withoutOriginal.map(({ name }) => name), findings };
}
