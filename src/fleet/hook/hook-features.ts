import { z } from 'zod';
import { HOOK_PARTS, type HookPart, type PartReports } from '../../jenkins/client/hook-parts';
import type { Controller } from '../controllers/controller.entity';

export const featureShown = z.object({
  name: z.string(),
  about: z.string(),
  state: z
    .enum(['present', 'missing', 'pending', 'optional'])
    .describe('`pending` until the hook has been loaded. `optional` is one that is absent, and that no build needs.'),
  problem: z.string().nullable().describe('Why it is not present.'),
  cure: z.string().nullable(),
});
export type Feature = z.infer<typeof featureShown>;

export type HookedController = Pick<
  Controller,
  'session' | 'loadHook' | 'fleetLoadsHook' | 'installedHook' | 'loadedHook' | 'plugins'
>;

const FIRST_RELEASE_PARTS: PartReports = { enrolment: null, leftovers: null, 'queue-file': null, timers: null };
const INSTALL = 'the file that "jsched hook" prints in its init.groovy.d';
const READ_LOG = 'Look for "Jenkins Scheduler" in its Jenkins log, and mend what that names.';

export const mayLoadHook = ({ loadHook, fleetLoadsHook }: HookedController): boolean => loadHook && fleetLoadsHook;

export const runsNoPipelines = ({ plugins }: HookedController): boolean =>
  plugins ? !Object.hasOwn(plugins, 'workflow-job') : false;

type Absence = Omit<Feature, 'name' | 'about'>;
const missing = (problem: string, cure: string): Absence => ({ state: 'missing', problem, cure });

function whyNotLoaded({ session, loadHook, fleetLoadsHook, loadedHook }: HookedController): Absence {
  const allow = (command: string) => `Run "jsched ${command} --load-hook yes", or put ${INSTALL}.`;
  if (!fleetLoadsHook) return missing('loading the hook is forbidden for the fleet', allow('fleet save'));
  if (!loadHook) return missing('loading the hook is forbidden for it', allow('controllers register NAME'));
  const failure = loadedHook?.session === session ? loadedHook.failure : undefined;
  if (!failure) return { state: 'pending', problem: 'the hook has yet to be loaded', cure: null };
  if (failure.closed) {
    const cure = `Grant the user Overall/Administer and let /scriptText through any proxy, or put ${INSTALL}.`;
    return missing(`the script console is closed (${failure.cause})`, cure);
  }
  return missing(`loading the hook got ${failure.cause}`, `Check that its script console works, or put ${INSTALL}.`);
}

function stateOf(controller: HookedController, part: HookPart, problem: string | null | undefined): Absence {
  if (problem === null) return { state: 'present', problem, cure: null };
  if (part.forPipelines && runsNoPipelines(controller))
    return { state: 'optional', problem: 'it runs no Pipelines', cure: null };
  if (problem !== undefined) return missing(`it failed to start: ${problem}`, part.cure ?? READ_LOG);
  if (part.installedOnly) return { state: 'optional', problem: 'no hook is installed', cure: `Put ${INSTALL}.` };
  return whyNotLoaded(controller);
}

/** What the hook does on the controller. A report from an earlier Jenkins process counts for nothing. */
export function featuresOf(controller: HookedController): Feature[] {
  const { session, installedHook, loadedHook } = controller;
  const reports = {
    ...(installedHook?.session === session && (installedHook.parts ?? FIRST_RELEASE_PARTS)),
    ...(loadedHook?.session === session && loadedHook.parts),
  };
  return HOOK_PARTS.map((part) => ({
    name: part.name,
    about: part.about,
    ...stateOf(controller, part, reports[part.name]),
  }));
}

/** A round asks about the same few features for every build. A controller that changes is another object. */
const known = new WeakMap<HookedController, Feature[]>();

export function featureOf(controller: HookedController, name: string): Feature | undefined {
  const features = known.get(controller) ?? featuresOf(controller);
  known.set(controller, features);
  return features.find((feature) => feature.name === name);
}

export const hasFeature = (controller: HookedController, name: string): boolean =>
  featureOf(controller, name)?.state === 'present';

/** As `hasFeature`, and also where the hook was loaded into a process that no poll has shown yet. */
export const runsPart = (controller: HookedController, name: string): boolean =>
  hasFeature(controller, name) || controller.loadedHook?.parts?.[name] === null;
