import type { Controller } from '../fleet/controllers/controller.entity';
import { type Feature, featureOf } from '../fleet/hook/hook-features';
import type { HookUses } from '../jenkins/job-xml/facts/hook-uses';
import type { JobRequirements } from './versions/job-version.entity';

// Whether a controller's hook has the parts that a job may need.

/** In a job's `uses.ignore`, this states that it needs no part. */
export const NO_HOOK = 'hook';

export const hookUsesOf = ({ facts, policy }: JobRequirements): HookUses | undefined =>
  facts.hook && !policy.uses.ignore.includes(NO_HOOK) ? facts.hook : undefined;

/** Whether a running build may ask the scheduler. Any Pipeline may, through an implicit library. */
export const mayAsk = ({ facts }: JobRequirements): boolean =>
  facts.kind === 'pipeline' || (facts.hook?.parts.includes('questions') ?? false);

/** A controller that has never answered, such as a pool's next, may bring a hook of its own. */
export function missingFeature(controller: Controller, name: string): Feature | undefined {
  const feature = featureOf(controller, name);
  return feature?.state === 'missing' && controller.session !== null ? feature : undefined;
}

/** The part, if any, for lack of which the job is as on one Jenkins only if all its builds run on this controller. */
export function missingToMoveOn(controller: Controller, version: JobRequirements): Feature | undefined {
  const { facts, policy } = version;
  const leavesFiles =
    facts.kind !== 'pipeline' &&
    facts.parameters.some(({ type }) => type === 'file') &&
    !policy.uses.ignore.includes(NO_HOOK);
  const history = hookUsesOf(version)?.history ? missingFeature(controller, 'history') : undefined;
  return history ?? (leavesFiles ? missingFeature(controller, 'files') : undefined);
}

/** Why the job would go wrong on the controller, in words that follow its name. A feature that is pending doesn't count. */
export function whyFeatureIsMissing(controller: Controller, version: JobRequirements): string | null {
  const uses = hookUsesOf(version);
  const [feature] = uses?.parts.flatMap((name) => missingFeature(controller, name) ?? []) ?? [];
  if (!uses || !feature) return null;
  return (
    `lacks the hook's part "${feature.name}", as ${feature.problem}. The job may need it, as it ${uses.because}. ` +
    `${feature.cure} If the job needs none of the hook, add "${NO_HOOK}" to its uses.ignore`
  );
}
