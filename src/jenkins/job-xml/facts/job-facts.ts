import { InvalidInput } from '../../../platform/text/invalid-input';
import { asLabelExpression, BUILT_IN_LABELS } from '../../syntax/label-expression';
import { RESERVED_PARAMETERS } from '../../syntax/marker';
import { secretValues } from '../config-secrets';
import { typesInScript, withDeclarativeParameters } from '../declarative-parameters';
import { child, children, descendants, type Element, textOf } from '../dom/xml';
import { isLabelParameter } from '../label-parameters';
import {
  DEFINITION_TAGS,
  definitionElements,
  definitionName,
  type ParameterDefinition,
  type ParameterType,
  readDefinition,
} from '../parameter-definitions';
import { isEncrypted, isFolderConfig } from '../portable-job';
import { type GitSource, readSources } from './git-source';
import { buildersWithoutPlugin } from './hook-builders';
import { type HookUses, readHookUses } from './hook-uses';
import { type NodeUses, readNodeUses } from './job-nodes';
import { PIPELINE_TRIGGERS, readTriggerFacts, type TriggerFacts } from './job-triggers';
import { type JobUses, readUses } from './job-uses';
import { checkOrderRules, orderElements, type OrderFacts, readOrderFacts } from './order-rules';
import { readRequiredResources, type RequiredResources, resourceProperties } from './required-resources';

/* Reads the `JobFacts` of a `config.xml`, and refuses a job that the scheduler can't run. */

export const JOB_KINDS = ['freestyle', 'maven', 'matrix', 'pipeline'] as const;
export type JobKind = (typeof JOB_KINDS)[number];

/** What the scheduler needs to know of a `config.xml`. */
export interface JobFacts {
  kind: JobKind;
  concurrent: boolean;
  disabled: boolean;
  assignedNode: string | null;
  /** Absent if the job asks Jenkins for no node beyond its `assignedNode`. */
  nodes?: NodeUses;
  /** Absent if the job is not known to need the hook. */
  hook?: HookUses;
  /** Absent if the job requires no lockable resources. */
  resources?: RequiredResources;
  /** Absent if the job says nothing about running beside other builds. */
  order?: OrderFacts;
  plugins: string[];
  uses: JobUses;
  parameters: ParameterDefinition[];
  /** The job's script may declare parameters that `config.xml` doesn't. */
  openParameters: boolean;
  scriptParameters: Record<string, ParameterType>;
  hasSecrets: boolean;
  /** The job's script may call `properties`, which replaces what we put in the copy. */
  mayRewrite: boolean;
  /** Jenkins reads parts of the job while a build runs: its steps after the checkout, and its publishers at the end. */
  readsLate: boolean;
  triggers: TriggerFacts;
  sources: GitSource[];
}

const KINDS = new Map<string, JobKind>([
  ['project', 'freestyle'],
  ['maven2-moduleset', 'maven'],
  ['matrix-project', 'matrix'],
  ['flow-definition', 'pipeline'],
]);

/**
 * Plugins by the classes that they define, as hand-written files have no `plugin` attributes. A missing plugin that
 * this list doesn't know is noticed when the copy is read back.
 */
const PLUGIN_OF_CLASS = Object.entries({
  'maven2-moduleset': 'maven-plugin',
  'matrix-project': 'matrix-project',
  'flow-definition': 'workflow-job',
  'org.jenkinsci.plugins.workflow.cps.': 'workflow-cps',
  'hudson.plugins.git.GitSCM': 'git',
  'hudson.scm.SubversionSCM': 'subversion',
  'hudson.plugins.gradle.': 'gradle',
  'hudson.plugins.parameterizedtrigger.': 'parameterized-trigger',
  'hudson.tasks.junit.': 'junit',
  'hudson.tasks.Mailer': 'mailer',
  'io.jenkins.plugins.file_': 'file-parameters',
});

function kindOf(root: Element): JobKind {
  const kind = KINDS.get(root.tagName);
  if (kind) return kind;
  if (/MultiBranchProject|OrganizationFolder/.test(root.tagName)) {
    throw new InvalidInput(
      "is a multibranch project, which finds its jobs by itself on one controller and can't be scheduled. " +
        'Save a Pipeline from SCM instead, with the branch as a parameter',
    );
  }
  if (isFolderConfig(root)) {
    throw new InvalidInput('is a folder. Folders are made as needed: save the job inside it as folder/job');
  }
  throw new InvalidInput(
    `has the root <${root.tagName}>; use one of ${[...KINDS.keys()].map((tag) => `<${tag}>`).join(', ')}`,
  );
}

function readParameters(root: Element): ParameterDefinition[] {
  const names = new Set<string>();
  return definitionElements(root).map((element) => {
    const name = definitionName(element);
    if (!name) throw new InvalidInput('has a parameter without a <name>');
    if (RESERVED_PARAMETERS.includes(name)) {
      throw new InvalidInput(`has a parameter named "${name}", a name that the trigger itself uses; rename it`);
    }
    if (element.tagName === DEFINITION_TAGS.password && isEncrypted(textOf(element, 'defaultValue'))) {
      throw new InvalidInput(
        `has the default of the password "${name}" as one Jenkins encrypted it, and any other would take that text ` +
          'for the password. Write the password itself in its <defaultValue>, or leave that empty',
      );
    }
    if (names.has(name)) throw new InvalidInput(`declares the parameter "${name}" twice; remove one`);
    names.add(name);
    return readDefinition(element);
  });
}

function readAssignedNode(root: Element): string | null {
  const label = textOf(root, 'assignedNode').trim();
  return !label || BUILT_IN_LABELS.includes(label) ? null : asLabelExpression(label);
}

/** The elements that take effect on a controller: all but actions and triggers. */
export function effectiveElements(root: Element): Element[] {
  const kept = children(root).filter(({ tagName }) => !['actions', 'triggers'].includes(tagName));
  const triggers = new Set(children(child(root, 'properties'), PIPELINE_TRIGGERS).flatMap(descendants));
  return [root, ...kept.flatMap(descendants).filter((element) => !triggers.has(element))];
}

function readPlugins(root: Element): string[] {
  // The scheduler does their work, so the copy doesn't have them.
  const ours = [
    definitionElements(root).filter(isLabelParameter),
    buildersWithoutPlugin(root),
    resourceProperties(root),
    orderElements(root),
  ];
  const replaced = new Set(ours.flat().flatMap(descendants));
  const ofElements = effectiveElements(root).flatMap((element) => {
    if (replaced.has(element)) return [];
    const type = element.getAttribute('class') ?? element.tagName;
    const named = element.getAttribute('plugin')?.split('@')[0];
    return named || (PLUGIN_OF_CLASS.find(([prefix]) => type.startsWith(prefix))?.[1] ?? []);
  });
  const ofScript = Object.values(typesInScript(textOf(root, 'definition', 'script')));
  return ofScript.some((type) => type.endsWith('File')) ? [...ofElements, 'file-parameters'] : ofElements;
}

function readPipeline(root: Element, order?: OrderFacts) {
  const definition = child(root, 'definition');
  if (!definition) throw new InvalidInput('is a Pipeline without a <definition>; add its script or its SCM');
  const inline = child(definition, 'script');
  if (inline && textOf(definition, 'sandbox').trim() !== 'true') {
    throw new InvalidInput(
      'has a script outside the sandbox, which fails until someone approves it on each controller. ' +
        'Add <sandbox>true</sandbox> to its <definition>',
    );
  }
  const script = textOf(inline).replace(/^[ \t]*\/\/.*$/gm, '');
  const mayRewrite = !inline || /\b(properties|library|load)\s*[(['"]|@Library/.test(script);
  return {
    concurrent:
      order?.script?.abortPrevious ?? order?.own?.abortPrevious ?? !/\bdisableConcurrentBuilds\s*\(/.test(script),
    openParameters: mayRewrite || /\bparameters\s*\{/.test(script),
    scriptParameters: typesInScript(textOf(inline)),
    mayRewrite,
    readsLate: false,
  };
}

function readProject(root: Element) {
  const scm = child(root, 'scm')?.getAttribute('class') ?? 'hudson.scm.NullSCM';
  return {
    concurrent: textOf(root, 'concurrentBuild').trim().toLowerCase() === 'true',
    openParameters: false,
    scriptParameters: {},
    mayRewrite: false,
    readsLate:
      root.tagName !== 'project' || scm !== 'hudson.scm.NullSCM' || children(child(root, 'publishers')).length > 0,
  };
}

/** The facts that a version which an earlier release saved may lack. */
export const readLaterFacts = (
  root: Element,
): Pick<JobFacts, 'triggers' | 'sources' | 'nodes' | 'hook' | 'resources' | 'order'> => ({
  triggers: readTriggerFacts(root),
  sources: readSources(root),
  nodes: readNodeUses(root),
  hook: readHookUses(root),
  resources: readRequiredResources(root),
  order: readOrderFacts(root),
});

/** Throws `InvalidInput` for a job that we can't run. */
export function readJobFacts(root: Element): JobFacts {
  const kind = kindOf(root);
  const later = readLaterFacts(root);
  if (later.resources?.refusal) throw new InvalidInput(later.resources.refusal);
  checkOrderRules(root, later.order);
  const declarative = /^[ \t]*pipeline\s*\{/m.test(textOf(root, 'definition', 'script'));
  return {
    kind,
    parameters: readParameters(withDeclarativeParameters(root)),
    hasSecrets: secretValues(root).length > 0,
    disabled: isDisabled(root),
    assignedNode: readAssignedNode(root),
    plugins: [...new Set([...readPlugins(root), ...(declarative ? ['pipeline-model-definition'] : [])])].sort(),
    uses: readUses(effectiveElements(root), textOf(root, 'definition', 'script')),
    ...later,
    ...(kind === 'pipeline' ? readPipeline(root, later.order) : readProject(root)),
  };
}

export const isDisabled = (root: Element): boolean => textOf(root, 'disabled').trim().toLowerCase() === 'true';
