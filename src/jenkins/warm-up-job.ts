import { withDeclarativeParameters } from './declarative-parameters';
import { definitionElements, PARAMETERS_PROPERTY } from './parameter-definitions';
import { adopt, append, child, ensure, parseXml, textOf, writeXml } from './xml';

/** It stands beside its job, where it reaches the same folder's credentials. */
export const warmUpName = (job: string, jobId: number): string => job.replace(/[^/]*$/, `jsched-warm-up-${jobId}`);

/**
 * A freestyle job that does nothing but check the job's code out into the job's workspace, with the default values of
 * its parameters. `lacks` says why there can be none.
 */
export function warmUpXml(configXml: string, job: string): { xml: string } | { lacks: string } {
  const source = withDeclarativeParameters(parseXml(configXml));
  const scm = child(source, 'scm') ?? child(source, 'definition', 'scm');
  if (!scm || (scm.getAttribute('class') ?? 'hudson.scm.NullSCM') === 'hudson.scm.NullSCM')
    return { lacks: 'has no SCM in its config.xml, and only running its script would say what it fetches' };
  const custom = textOf(source, 'customWorkspace').trim();
  if (custom.includes('$')) return { lacks: 'has a custom workspace whose path depends on the build' };
  const root = parseXml('<project><builders/><publishers/><buildWrappers/></project>');
  // groovy/ours.groovy goes by these words.
  append(
    root,
    'description',
    `Fetches the code of another job into that job's ${custom ? 'custom' : 'own'} workspace.`,
  );
  append(root, 'customWorkspace', custom || `workspace/${job}`);
  adopt(root, scm);
  const parameters = ensure(root, 'properties', PARAMETERS_PROPERTY, 'parameterDefinitions');
  for (const definition of definitionElements(source)) adopt(parameters, definition);
  return { xml: writeXml(root) };
}
