import { BUILT_IN_LABELS } from '../../syntax/label-expression';
import { outlineOf } from '../../syntax/script-outline';
import { child, children, descendants, type Element, textOf } from '../dom/xml';
import { isEncrypted } from '../portable-job';

/* Finds what an imported job relies on that a fleet of controllers may not provide. */

/** Stands for a name that is computed when the job runs. */
export const COMPUTED_NAME = '(computed)';

/** What a job takes for granted because it has always run on one Jenkins. Each list holds names. */
export interface JobAssumptions {
  /** Label expressions that a Pipeline or a matrix axis asks Jenkins itself for. */
  agentLabels: string[];
  /** `docker`, `dockerfile` or `kubernetes`. */
  containers: string[];
  copiesFrom: string[];
  /** Jobs that a step starts, as the job spells them. */
  starts: string[];
  locks: string[];
  /** Its script calls the step `throttle`. */
  throttled: boolean;
  paths: string[];
  libraries: string[];
  /** Elements whose secret only the source Jenkins can decrypt. */
  encrypted: string[];
  /** The job's ways to other builds that go past the fleet's history. */
  history: string[];
  remoteToken: boolean;
  ownPermissions: boolean;
  /** The path of a Jenkinsfile that is in SCM. */
  jenkinsfile: string | null;
}

/** Matches a string literal that is a whole value, or else the first character of a computed value. */
const VALUE = String.raw`(?:§(\d+)(?!\d|\s*[+.?])|[§?\w])`;
const call = (step: string, argument: string) => [
  new RegExp(String.raw`(?<![\w.])(?:${step})\s*(?:\(\s*)?(?=[§?])${VALUE}`, 'g'),
  new RegExp(String.raw`(?<![\w.])(?:${step})\s*(?:\(\s*(?!\w+\s*:)${VALUE})`, 'g'),
  new RegExp(String.raw`(?<![\w.])(?:${step})\b(?=[\s(]+\w+\s*:)[^{};]{0,500}?\b(?:${argument})\s*:\s*${VALUE}`, 'g'),
];
const CALLS = {
  agents: [
    ...call('node', 'label'),
    new RegExp(
      String.raw`\bagent\s*\{\s*(?:(?:node|docker|dockerfile)\s*\{[^{}]{0,500}?)?\blabel\s*(?:\(\s*)?${VALUE}`,
      'g',
    ),
  ],
  copies: [...call('copyArtifacts', 'projectName'), new RegExp(String.raw`\bprojectName\s*:\s*${VALUE}`, 'g')],
  starts: call('build', 'job'),
  locks: call('lock', 'resource|label'),
  libraries: call('@Library|library', 'identifier|value'),
  workspaces: [...call('ws', 'dir'), new RegExp(String.raw`\bcustomWorkspace\s*(?:\(\s*)?${VALUE}`, 'g')],
};
const PATH =
  /(?<![\w/.:}~)-])\/(?:home|opt|data|mnt|srv|var|Users)\/[\w./-]*|\b[A-Z]:\\[\w\\.-]*|\$\{?(?:env\.)?JENKINS_HOME\}?[\w./-]*|\$\{?(?:env\.)?WORKSPACE\}?\/\.\.[\w./-]*/g;
const HISTORY = /\bJenkins\.(?:instance|get)\b/g;
const CODE_TAGS = ['command', 'script', 'targets', 'goals', 'tasks', 'propertiesFilePath'];

const distinct = (names: string[]) => [...new Set(names.map((name) => name.trim()).filter(Boolean))];

type Outline = ReturnType<typeof outlineOf>;

const namedIn = ({ outline, strings }: Outline, calls: RegExp[]) =>
  calls.flatMap((it) => [...outline.matchAll(it)]).map(([, index]) => strings[Number(index)]?.text ?? COMPUTED_NAME);

/** The labels of a script's `node` blocks and agents, as they are written. */
export const labelsInScript = (script: Outline): string[] => namedIn(script, CALLS.agents);

/** The values of a matrix's label axes. */
export const labelsInAxes = (root: Element): string[] =>
  descendants(root)
    .filter(({ tagName }) => /\.Label(Exp)?Axis$/.test(tagName))
    .flatMap((axis) => children(child(axis, 'values')).map((value) => textOf(value)));

export function readAssumptions(root: Element): JobAssumptions {
  const script = outlineOf(textOf(root, 'definition', 'script'));
  const { outline } = script;
  const named = (calls: RegExp[]) => namedIn(script, calls);
  const elements = descendants(root);
  const ending = (suffix: string) => elements.filter((it) => (it.getAttribute('class') ?? it.tagName).endsWith(suffix));
  const code = elements
    .filter(({ tagName }) => CODE_TAGS.includes(tagName))
    .map((element) => textOf(element).replace(/^[ \t]*(#|\/\/).*$/gm, ''))
    .join('\n');

  return {
    agentLabels: distinct([...labelsInScript(script), ...labelsInAxes(root)]).filter(
      (label) => !BUILT_IN_LABELS.includes(label),
    ),
    containers: distinct(
      [...outline.matchAll(/\bagent\s*\{\s*(docker|dockerfile|kubernetes)\b|\b(podTemplate)\b|\b(docker)\.\w/g)].map(
        ([, agent, pod]) => agent ?? (pod ? 'kubernetes' : 'docker'),
      ),
    ),
    copiesFrom: distinct([...named(CALLS.copies), ...ending('.CopyArtifact').map((it) => textOf(it, 'project'))]),
    starts: distinct([
      ...named(CALLS.starts),
      ...ending('BuildTriggerConfig').flatMap((it) => textOf(it, 'projects').split(',')),
      ...ending('.PhaseJobsConfig').map((it) => textOf(it, 'jobName')),
    ]),
    locks: distinct([
      ...named(CALLS.locks),
      ...ending('.RequiredResourcesProperty').map((it) => textOf(it, 'resourceNames') || textOf(it, 'labelName')),
    ]),
    throttled: /(?<![\w.])throttle\s*[([]/.test(outline),
    paths: distinct([textOf(root, 'customWorkspace'), ...named(CALLS.workspaces), ...(code.match(PATH) ?? [])]),
    libraries: distinct([...named(CALLS.libraries), ...(/@Library\s*\(\s*\[/.test(outline) ? [COMPUTED_NAME] : [])]),
    encrypted: distinct(
      elements.filter((it) => children(it).length === 0 && isEncrypted(textOf(it))).map(({ tagName }) => tagName),
    ),
    history: distinct([
      ...(code.match(HISTORY) ?? []),
      ...ending('.RunParameterDefinition').map((it) => `the run parameter ${textOf(it, 'name')}`),
    ]),
    remoteToken: textOf(root, 'authToken').trim() !== '',
    ownPermissions: ending('.AuthorizationMatrixProperty').some((it) => textOf(it).trim() !== ''),
    jenkinsfile: child(root, 'definition', 'scm') ? textOf(root, 'definition', 'scriptPath') || 'Jenkinsfile' : null,
  };
}
