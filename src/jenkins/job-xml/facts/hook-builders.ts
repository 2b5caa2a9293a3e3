import { child, children, descendants, type Element } from '../dom/xml';

/* Finds the steps of a freestyle, matrix or Maven job that reach other jobs, and that the hook therefore performs. */

interface PerformedBuilder {
  /** The builder's class. */
  type: string;
  /** The part of the hook that performs it. */
  part: string;
  /** Whether that part leans on the builder's own plugin. */
  needsPlugin: boolean;
}

const PERFORMED_BUILDERS: PerformedBuilder[] = [
  { type: 'hudson.plugins.parameterizedtrigger.TriggerBuilder', part: 'downstream', needsPlugin: true },
  { type: 'hudson.plugins.copyartifact.CopyArtifact', part: 'copies', needsPlugin: false },
];

export const POST_BUILD_TRIGGER = 'hudson.plugins.parameterizedtrigger.BuildTrigger';

/** In a list, a step's class is its tag. In a field of another step, it is an attribute. */
export const classOf = (element: Element): string => element.getAttribute('class') ?? element.tagName;

const entryOf = (element: Element) => PERFORMED_BUILDERS.find(({ type }) => type === classOf(element));

/** Also those inside other steps, such as conditional ones. */
export const performedBuilders = (root: Element): Element[] => descendants(root).filter(entryOf);

export const postBuildTriggers = (root: Element): Element[] => children(child(root, 'publishers'), POST_BUILD_TRIGGER);

export const buildersWithoutPlugin = (root: Element): Element[] =>
  performedBuilders(root).filter((element) => !entryOf(element)?.needsPlugin);

/** The parts of the hook without which the job's steps fail. */
export function partsForBuilders(root: Element): string[] {
  const parts = performedBuilders(root).flatMap((element) => entryOf(element)?.part ?? []);
  if (postBuildTriggers(root).length > 0) parts.push('downstream');
  return parts.length > 0 ? [...new Set(['freestyle', ...parts])] : [];
}
