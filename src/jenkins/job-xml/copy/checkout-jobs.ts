import { withDeclarativeParameters } from '../declarative-parameters';
import { append, appendClone, child, type Element, ensure, parseXml, textOf, writeXml } from '../dom/xml';
import { definitionElements, PARAMETERS_PROPERTY } from '../parameter-definitions';
import { scriptPathOf, switchToFullCheckout } from './full-checkout';

/*
 * Small freestyle jobs that only check out another job's code: to warm up its workspace, or to fetch its Jenkinsfile.
 */

/** The warm-up job is in its job's folder, where it can use the same credentials. */
export const warmUpName = (job: string, jobId: number): string => job.replace(/[^/]*$/, `jsched-warm-up-${jobId}`);

/** A freestyle job with the `scm` and the parameters of `source`, as the `scm` may refer to the parameters. */
function checkoutJob(source: Element, scm: Element): Element {
  const root = parseXml('<project><builders/><publishers/><buildWrappers/></project>');
  appendClone(root, scm);
  const parameters = ensure(root, 'properties', PARAMETERS_PROPERTY, 'parameterDefinitions');
  for (const definition of definitionElements(source)) appendClone(parameters, definition);
  return root;
}

/**
 * A freestyle job that does nothing but check the job's code out into the job's workspace, with the default values of
 * its parameters. `workspaceDir` is the controller's. `lacks` says why there can be none.
 */
export function warmUpXml(
  configXml: string,
  job: string,
  workspaceDir = 'workspace/${JOB}',
): { xml: string } | { lacks: string } {
  const source = withDeclarativeParameters(parseXml(configXml));
  const scm = child(source, 'scm') ?? child(source, 'definition', 'scm');
  if (!scm || (scm.getAttribute('class') ?? 'hudson.scm.NullSCM') === 'hudson.scm.NullSCM')
    return { lacks: 'has no SCM in its config.xml, and only running its script would say what it fetches' };
  const custom = textOf(source, 'customWorkspace').trim();
  if (custom.includes('$')) return { lacks: 'has a custom workspace whose path depends on the build' };
  const own = workspaceDir.replaceAll('${JOB}', () => job);
  if (!custom && (own === workspaceDir || own.includes('$')))
    return {
      lacks: "has a workspace there whose path does not follow from its name, by the controller's workspacesDir",
    };
  const root = checkoutJob(source, scm);
  // groovy/ours.groovy matches these words.
  append(
    root,
    'description',
    `Fetches the code of another job into that job's ${custom ? 'custom' : 'own'} workspace.`,
  );
  append(root, 'customWorkspace', custom || own);
  return { xml: writeXml(root) };
}

export const jenkinsfileJobName = (job: string, jobId: number): string =>
  job.replace(/[^/]*$/, `jsched-jenkinsfile-${jobId}`);

/** A freestyle job that checks out a Pipeline's code and archives its Jenkinsfile. Null for an inline script. */
export function jenkinsfileJobXml(configXml: string): string | null {
  const source = parseXml(configXml);
  const scm = child(source, 'definition', 'scm');
  if (!scm) return null;
  switchToFullCheckout(source);
  const root = checkoutJob(source, scm);
  append(root, 'description', "Fetches another job's Jenkinsfile, to read the types of its parameters.");
  const archiver = ensure(root, 'publishers', 'hudson.tasks.ArtifactArchiver');
  append(archiver, 'artifacts', scriptPathOf(source));
  append(archiver, 'defaultExcludes', 'false');
  return writeXml(root);
}
