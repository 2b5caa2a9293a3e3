import type { XmlElement } from './xml';

/* Which plugins the simulator has by default, and which plugin each element of a `config.xml` needs. */

export const DEFAULT_PLUGINS: string[] = [
  'cloudbees-folder',
  'credentials',
  'git',
  'git-client',
  'junit',
  'mailer',
  'matrix-project',
  'maven-plugin',
  'pipeline-input-step',
  'pipeline-model-definition',
  'pipeline-stage-step',
  'scm-api',
  'script-security',
  'structs',
  'workflow-api',
  'workflow-basic-steps',
  'workflow-cps',
  'workflow-durable-task-step',
  'workflow-job',
  'workflow-multibranch',
  'workflow-scm-step',
  'workflow-step-api',
  'workflow-support',
];

const CORE = 'core';

/** The first prefix that fits an element's name or class says who owns it. */
const OWNERS = Object.entries({
  'flow-definition': 'workflow-job',
  'maven2-moduleset': 'maven-plugin',
  'matrix-project': 'matrix-project',
  'com.cloudbees.hudson.plugins.folder.': 'cloudbees-folder',
  'com.cloudbees.plugins.credentials.': 'credentials',
  'org.jenkinsci.plugins.workflow.job.': 'workflow-job',
  'org.jenkinsci.plugins.workflow.cps.': 'workflow-cps',
  'org.jenkinsci.plugins.workflow.multibranch.': 'workflow-multibranch',
  'org.jenkinsci.plugins.pipeline.modeldefinition.': 'pipeline-model-definition',
  'hudson.plugins.git.': 'git',
  'hudson.plugins.ws__cleanup.': 'ws-cleanup',
  'io.jenkins.plugins.file__parameters.': 'file-parameters',
  'hudson.maven.': 'maven-plugin',
  'hudson.matrix.': 'matrix-project',
  'hudson.tasks.junit.': 'junit',
  'hudson.tasks.Mailer': 'mailer',
  'hudson.tasks.Ant': 'ant',
  'hudson.tasks.JavadocArchiver': 'javadoc',
  'hudson.scm.Subversion': 'subversion',
  'hudson.model.': CORE,
  'hudson.scm.': CORE,
  'hudson.tasks.': CORE,
  'hudson.triggers.': CORE,
  'hudson.util.': CORE,
  'hudson.views.': CORE,
  'java.': CORE,
  'jenkins.model.': CORE,
  'jenkins.mvn.': CORE,
  'jenkins.triggers.': CORE,
});

export function defaultVersion(name: string): string {
  return name === 'cloudbees-folder' ? '6.1100.ve9eed61d16c4' : '9999.simulated';
}

export const className = ({ name, attributes }: XmlElement): string => attributes.class ?? name;

/** The plugin that an element needs: `core` for none, undefined for a plain field, `unknown` if none can be told. */
export function ownerOf(node: XmlElement, installed: readonly string[]): string | undefined {
  const type = className(node);
  const known = OWNERS.find(([prefix]) => type.startsWith(prefix))?.[1];
  if (known || !type.includes('.')) return known;
  const packages = type.toLowerCase().split('.');
  const guessed = installed.find((plugin) => packages.includes(plugin.replaceAll('-', '')));
  return node.attributes.plugin?.split('@')[0] ?? guessed ?? 'unknown';
}

/** Silently drops the elements whose plugin is missing. Returns undefined if the root is such an element. */
export function withoutMissing(node: XmlElement, installed: readonly string[]): XmlElement | undefined {
  const owner = ownerOf(node, installed);
  if (owner && owner !== CORE && !installed.includes(owner)) return undefined;
  const nested = (each: XmlElement) => {
    // A class we can't place, inside a plugin's own element, is taken to be that plugin's.
    const inherits = owner && owner !== CORE && node.name.includes('.') && ownerOf(each, installed) === 'unknown';
    return inherits ? each : (withoutMissing(each, installed) ?? []);
  };
  return { ...node, children: node.children.flatMap(nested) };
}

/** Jenkins names a plugin wherever it differs from that of the enclosing element. */
export function withPluginAttributes(
  node: XmlElement,
  installed: ReadonlyMap<string, string>,
  enclosing = CORE,
): XmlElement {
  const found = ownerOf(node, [...installed.keys()]);
  const owner = found && installed.has(found) ? found : enclosing;
  const attributes = { ...node.attributes };
  if (owner === enclosing) delete attributes.plugin;
  else attributes.plugin = `${owner}@${installed.get(owner)}`;
  return { ...node, attributes, children: node.children.map((each) => withPluginAttributes(each, installed, owner)) };
}
