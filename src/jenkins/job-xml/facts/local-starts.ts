import { InvalidInput } from '../../../platform/text/invalid-input';
import { child, descendants, type Element } from '../dom/xml';
import { classOf, POST_BUILD_TRIGGER } from './hook-builders';

/*
 * Finds the steps that would start builds on the job's own controller, past the scheduler, and that nothing replaces. And
 * what Parameterized Trigger can only pass to a build on that controller.
 */

export const BUILD_TRIGGER = 'hudson.tasks.BuildTrigger';

const TRIGGER_STEP = 'the step "Trigger/call builds on other projects"';
const NESTED = `Make it a post-build action of its own, or put ${TRIGGER_STEP} in its place`;

const CURES = new Map([
  [BUILD_TRIGGER, NESTED],
  [POST_BUILD_TRIGGER, NESTED],
  ['com.tikal.jenkins.plugins.multijob.MultiJobBuilder', `Use ${TRIGGER_STEP} for each phase, and let it block`],
  ['join.JoinTrigger', `Use ${TRIGGER_STEP} twice, and let the first block`],
  ['hudson.plugins.downstream__ext.DownstreamTrigger', 'Use "Trigger parameterized build on other projects"'],
  ['com.chikli.hudson.plugin.naginator.NaginatorPublisher', 'Take it out, and retry within the build'],
]);

const PLUGIN = 'hudson.plugins.parameterizedtrigger';
const LOCAL_PARAMETERS = new Map([
  [
    `${PLUGIN}.NodeParameters`,
    'Take "Build on the same node" out, and pass files as artifacts, or give both jobs a label that one controller has',
  ],
  [`${PLUGIN}.BinaryFileParameterFactory`, 'Archive the files, and have the other job copy the artifacts'],
  [
    `${PLUGIN}.SubversionRevisionBuildParameters`,
    'Pass REVISION=$SVN_REVISION as a predefined parameter, and have the other job check that out',
  ],
  [
    `${PLUGIN}.matrix.MatrixSubsetBuildParameters`,
    "Pass a predefined parameter, and use it in the other job's combination filter",
  ],
]);

export interface LocalStart {
  element: Element;
  /** What is wrong and its cure, in words that follow the job's name. It holds no text from the job. */
  objection: string;
}

export function localStarts(root: Element): LocalStart[] {
  const publishers = child(root, 'publishers');
  return descendants(root).flatMap((element) => {
    const instead = LOCAL_PARAMETERS.get(classOf(element));
    if (instead)
      return {
        element,
        objection: `has <${classOf(element)}>, which can't reach a build on another controller. ${instead}`,
      };
    const cure = CURES.get(classOf(element));
    if (!cure || (cure === NESTED && element.parentNode === publishers)) return [];
    const what = `<${classOf(element)}>${cure === NESTED ? ' inside another step' : ''}`;
    return { element, objection: `has ${what}, which would start builds past the scheduler. ${cure}` };
  });
}

export function refuseLocalStarts(root: Element): void {
  const [found] = localStarts(root);
  if (found) throw new InvalidInput(found.objection);
}
