import { COMPUTED_NAME, type JobAssumptions } from '../../jenkins/job-xml/facts/job-assumptions';
import type { JobTriggers } from '../../jenkins/job-xml/facts/job-triggers';
import { needsDefaultZone } from '../../jenkins/syntax/cron';
import { listed, quoted } from '../../platform/text/words';
import type { ImportBody, ImportFinding } from './import.dto';

export interface InspectedJob {
  assumes: JobAssumptions;
  triggers: JobTriggers;
  /** Whether the time zone in which the source reads timers is known. */
  zoneKnown: boolean;
  /** The password parameters that lost their default. */
  emptied: string[];
  inherits: ImportBody['inherits'];
  /** The throttle categories that limit it, and that its tenant has yet to state. */
  unstatedCategories: string[];
  /** Where pushes are to be sent, and the tenant whose secret they need. */
  pushUrl: string;
  tenant: string;
  /** Where Jenkins' remote API is served. */
  jenkinsUrl: string;
}

const names = (list: string[]) => listed(list.map(quoted));
const lastPart = (type: string) => type.slice(type.lastIndexOf('.') + 1);

type Rule = [code: string, applies: number | boolean, message: string, cure: string];

function attention(job: InspectedJob): Rule[] {
  const { assumes, triggers, zoneKnown, emptied, inherits, pushUrl, jenkinsUrl, tenant } = job;
  const unsupported = triggers.unsupported.filter((name) => name !== 'build');
  const setWebhook = `Give the repository a push webhook to ${pushUrl}, with the secret from "jsched tenants push-secret ${tenant}".`;
  return [
    [
      'agent_labels',
      assumes.agentLabels.includes(COMPUTED_NAME),
      'It computes the label of an agent as it runs, so that label plays no part in choosing its controller.',
      'Have the job require the labels that it may ask for.',
    ],
    [
      'containers',
      assumes.containers.length,
      `It runs steps in containers (${listed(assumes.containers)}).`,
      'Set that up on the controllers that are to run it, and have the job require a label that they carry.',
    ],
    [
      'copies_artifacts',
      assumes.copiesFrom.length,
      `It copies the artifacts of ${names(assumes.copiesFrom)}, but not those of builds that ran at the source.`,
      'Import that job into the same tenant, and build it here before this one.',
    ],
    [
      'throttled',
      assumes.throttled,
      'It calls the step "throttle", which fails on the fleet.',
      'Use "lock" for a part of a build, or "throttleJobProperty" for all of it.',
    ],
    [
      'throttle_categories',
      job.unstatedCategories.length,
      `Its builds wait until the limits of the throttle category ${names(job.unstatedCategories)} are stated.`,
      'Take them from Manage Jenkins > System at the source, and run "jsched throttles save NAME --max-total N --max-per-node N".',
    ],
    [
      'fixed_paths',
      assumes.paths.length,
      `It uses the paths ${names(assumes.paths)}. Each controller has files of its own.`,
      'Provide them on every controller that may run it, or keep it on one with a label.',
    ],
    [
      'libraries',
      assumes.libraries.length,
      `It loads the shared library ${names(assumes.libraries)}, whose steps could not be checked.`,
      'Configure the library on every controller that may run it.',
    ],
    [
      'own_history',
      assumes.history.length,
      `It uses ${listed(assumes.history)}, which knows only the builds on the same controller.`,
      'Use currentBuild, or ask the scheduler for other builds.',
    ],
    [
      'password_defaults',
      emptied.length,
      `The default of the password ${names(emptied)} can be read by the source alone, so it is empty here.`,
      'Send the password with each build, use a credential, or write it into the <defaultValue> here.',
    ],
    [
      'encrypted',
      assumes.encrypted.length,
      `The secret in ${listed(assumes.encrypted.map((tag) => `<${tag}>`))} can be read by the source alone.`,
      'Write the secret itself there, or use a credential.',
    ],
    [
      'folder_settings',
      inherits.length,
      `Its folders' settings are not imported: ${listed(inherits.map(({ folder, setting }) => `${lastPart(setting)} of ${quoted(folder)}`))}.`,
      'Make these folders, with those settings, on every controller that may run it.',
    ],
    [
      'permissions',
      assumes.ownPermissions,
      "It has permissions of its own. Here, a tenant's tokens reach all of its jobs.",
      'Import it into a tenant of its own, with --tenant.',
    ],
    [
      'remote_token',
      assumes.remoteToken,
      'Someone starts it by its URL and token, which fails once it is disabled at the source.',
      `Have them call ${jenkinsUrl} in place of the source. If the <authToken> is encrypted, write the token itself there.`,
    ],
    [
      'time_zone',
      !zoneKnown && triggers.timers.some(needsDefaultZone),
      "Its timer goes by the source's time zone, which is not known.",
      'Give that with --time-zone, or import as a user with Overall/Administer.',
    ],
    ['polls', triggers.polls, 'It polls its SCM, which no controller does for the fleet.', setWebhook],
    ['pushes', triggers.pushes && !triggers.polls, 'Pushes start it, and they are sent to the source.', setWebhook],
    [
      'unsupported_triggers',
      unsupported.length,
      `The scheduler does not fire ${listed(unsupported.map(lastPart))}.`,
      'Replace it with a timer, a push, an upstream trigger or a call to the API.',
    ],
  ];
}

function notes({ assumes: { jenkinsfile, locks } }: InspectedJob): Rule[] {
  return [
    [
      'locks',
      locks.length,
      `It locks ${names(locks)}. That holds among its tenant's builds on the fleet, and not against those at the source.`,
      'Import the jobs that share it into one tenant, and cut them over together.',
    ],
    [
      'jenkinsfile_unseen',
      jenkinsfile !== null,
      `Its script, ${quoted(jenkinsfile ?? '')}, is in SCM and could not be checked.`,
      'Look there for agent labels, tools, credentials, copyArtifacts, build and lock.',
    ],
  ];
}

/** Finds what in a job works differently on a fleet than on the single Jenkins that the job comes from. */
export function jobFindings(job: InspectedJob): ImportFinding[] {
  const found = (level: ImportFinding['level'], rules: Rule[]) =>
    rules.flatMap(([code, applies, message, cure]) => (applies ? { level, code, message, cure } : []));
  return [...found('attention', attention(job)), ...found('note', notes(job))];
}
