import type { Requirements } from '../fleet/capabilities/capabilities';
import { meetsAllNeeds, type Need, needsOf } from '../fleet/capabilities/needs';
import { type Controller, servesTenant } from '../fleet/controllers/controller.entity';
import { FOLDER_PLUGIN } from '../jenkins/client/job-calls';
import type { JobUses, ToolInstallation } from '../jenkins/job-xml/facts/job-uses';
import { jobNameKey } from '../jenkins/syntax/job-name';
import { wellFormed } from '../platform/text/well-formed';
import { whyFeatureIsMissing } from './feature-fit';
import { missingStepLabels, parameterLabelOf, whyNodeIsUnfit } from './node-fit';
import type { JobRequirements } from './versions/job-version.entity';

// Whether a controller has what a job needs, whatever the controller's state now.

interface JobAndVersion {
  job: { name: string };
  version: JobRequirements;
}

/**
 * What the job, its `<assignedNode>` and the build ask for together. A label parameter wins over `<assignedNode>`. A
 * Pipeline's may name an agent, so it counts among the labels of its steps.
 */
export function needsOfBuild(version: JobRequirements, requires = '{}'): Need[] {
  const { policy, facts } = version;
  const node = (facts.kind !== 'pipeline' && parameterLabelOf(version, requires)) || facts.assignedNode;
  return needsOf(policy.requires, { labels: wellFormed(node ?? '') }, JSON.parse(requires) as Requirements);
}

const usesCache = new WeakMap<JobRequirements, JobUses>();

/** The credentials and installations that the `config.xml` names, with what the job's policy adds or takes away. */
export function usesOf(version: JobRequirements): JobUses {
  const { credentials, installations, ignore } = version.policy.uses;
  const { uses: found, parameters } = version.facts;
  // The name of a credentials parameter may stand for the id that it is given.
  const isFixed = (id: string) => !ignore.includes(id) && !parameters.some(({ name }) => name === id);
  const uses = usesCache.get(version) ?? {
    credentials: [...new Set([...found.credentials.filter(isFixed), ...credentials])],
    installations: [
      ...found.installations.filter(({ name }) => !ignore.includes(name) && !installations.includes(name)),
      ...installations.map((name) => ({ kind: null, name })),
    ],
  };
  usesCache.set(version, uses);
  return uses;
}

export const pluginsOf = ({ job, version }: JobAndVersion): string[] => [
  ...version.facts.plugins,
  ...(job.name.includes('/') ? [FOLDER_PLUGIN] : []),
];

/** If our user may not list a controller's plugins, credentials or installations, none of them counts as missing. */
export const missingPlugins = ({ plugins }: Controller, subject: JobAndVersion): string[] =>
  plugins ? pluginsOf(subject).filter((plugin) => !Object.hasOwn(plugins, plugin)) : [];

/** A job reaches the controller's credentials, and those of the folders that it is in. */
export function missingCredentials({ inventory }: Controller, { job, version }: JobAndVersion): string[] {
  const { credentials } = usesOf(version);
  if (!inventory || credentials.length === 0) return [];
  const reached = Object.entries(inventory.credentials).filter(
    ([folder]) => !folder || jobNameKey(job.name).startsWith(`${jobNameKey(folder)}/`),
  );
  return credentials.filter((id) => !reached.some(([, ids]) => ids.includes(id)));
}

export function missingInstallations({ inventory }: Controller, { version }: JobAndVersion): ToolInstallation[] {
  const isInstalled = ({ kind, name }: ToolInstallation) =>
    inventory?.installations.some((it) => it.name === name && (!kind || !it.kind || it.kind === kind));
  return inventory ? usesOf(version).installations.filter((it) => !isInstalled(it)) : [];
}

/**
 * Whether the controller has fewer executors than a build of the job takes. False for a controller that has never
 * answered.
 */
export const isTooSmall = ({ version, executors }: Controller, { policy }: JobRequirements): boolean =>
  version !== null && executors < policy.slots;

/** Whether the controller has all that the job needs, whatever its state now. */
export const couldRun = (
  controller: Controller,
  subject: JobAndVersion & { job: { tenant: string }; needs: Need[]; parameterLabel?: string | null },
): boolean =>
  servesTenant(controller, subject.job.tenant) &&
  !isTooSmall(controller, subject.version) &&
  meetsAllNeeds(controller.capabilities, subject.needs) &&
  !whyNodeIsUnfit(controller, subject) &&
  !whyFeatureIsMissing(controller, subject.version) &&
  [missingStepLabels, missingPlugins, missingCredentials, missingInstallations].every(
    (missing) => missing(controller, subject).length === 0,
  );
