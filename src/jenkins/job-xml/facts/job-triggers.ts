import { type ScriptTrigger, startsJobs, triggersInScript } from './script-triggers';
import { child, children, descendants, type Element, textOf } from '../dom/xml';

export const PIPELINE_TRIGGERS = 'org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty';
export const BUILD_TRIGGER = 'hudson.tasks.BuildTrigger';
export const SCRIPTED_TRACKER = 'org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction';
export const DECLARATIVE_TRACKER =
  'org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobPropertyTrackerAction';

/** From the best result to the worst. */
export const RESULT_THRESHOLDS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'] as const;
export type ResultThreshold = (typeof RESULT_THRESHOLDS)[number];

export interface WrittenLink {
  /** As the job spells it. */
  job: string;
  /** The worst result of the upstream build that still starts the downstream job. */
  threshold: ResultThreshold;
}

export interface ResolvedLink extends WrittenLink {
  /** The full name that Jenkins tries first: the spelling, from the folder of the job that holds it. */
  job: string;
  /** The name that Jenkins tries if there is no such job: the same spelling from the top. */
  fallback: string | null;
}

/** What the triggers of the GitLab and Gitee plugins ask of a push. */
export interface PushFilter {
  /** Branch names with `*` and `**`. No `include` means all. */
  include: string[];
  exclude: string[];
  regex: string | null;
  /** Not if the last commit's message says `[ci-skip]`. */
  skippable: boolean;
}

/** What starts a job's builds. */
export interface StartTriggers<L = WrittenLink> {
  timers: string[];
  polls: boolean;
  pushes: boolean;
  pushFilter: PushFilter | null;
  upstream: L[];
}

export interface JobTriggers<L = ResolvedLink> extends StartTriggers<L> {
  downstream: L[];
  /** Triggers that never fire here, and steps that start other jobs on their controller, past the scheduler. */
  unsupported: string[];
}

/** A job's triggers, whatever its name. */
export interface TriggerFacts extends Pick<JobTriggers<WrittenLink>, 'downstream' | 'unsupported'> {
  own: StartTriggers;
  /** What its inline script declares in plain sight. */
  inline: StartTriggers;
  /** What its script declared on the Jenkins that it came from. That holds until a run has shown otherwise. */
  tracked: StartTriggers;
  /** Its script may declare triggers. */
  mayDeclare: boolean;
}

type Kind = 'timer' | 'poll' | 'push' | 'upstream';

/** By the last part of the class, and by the symbol. */
const KINDS = new Map<string, Kind>([
  ['TimerTrigger', 'timer'],
  ['cron', 'timer'],
  ['SCMTrigger', 'poll'],
  ['pollSCM', 'poll'],
  ['scm', 'poll'],
  ['GitHubPushTrigger', 'push'],
  ['githubPush', 'push'],
  ['GitLabPushTrigger', 'push'],
  ['gitlab', 'push'],
  ['GiteePushTrigger', 'push'],
  ['gitee', 'push'],
  ['GogsTrigger', 'push'],
  ['ReverseBuildTrigger', 'upstream'],
  ['upstream', 'upstream'],
]);

const STARTS_JOBS = [
  'hudson.plugins.parameterizedtrigger.BuildTrigger',
  'hudson.plugins.parameterizedtrigger.TriggerBuilder',
  'au.com.centrumsystems.hudson.plugin.buildpipeline.trigger.BuildPipelineTrigger',
  'com.tikal.jenkins.plugins.multijob.MultiJobBuilder',
  'hudson.plugins.downstream__ext.DownstreamTrigger',
  'join.JoinTrigger',
  'com.chikli.hudson.plugin.naginator.NaginatorPublisher',
  'org.jenkinsci.plugins.ParameterizedRemoteTrigger.RemoteBuildConfiguration',
];

export const NO_START_TRIGGERS: StartTriggers = {
  timers: [],
  polls: false,
  pushes: false,
  pushFilter: null,
  upstream: [],
};

/** No controller polls for the fleet, so a job that would poll waits for a push. */
export const wantsPushes = ({ polls, pushes }: Pick<StartTriggers, 'polls' | 'pushes'>): boolean => polls || pushes;

const kindOf = ({ name }: ScriptTrigger) => KINDS.get(name.slice(name.lastIndexOf('.') + 1));

function linksOf(list: string, given: string | null | undefined): WrittenLink[] {
  const threshold = RESULT_THRESHOLDS.find((name) => name === given?.trim().toUpperCase()) ?? 'SUCCESS';
  return list.split(',').flatMap((job) => (job.trim() ? [{ job: job.trim(), threshold }] : []));
}

const thresholdOf = (element: Element) => textOf(element, 'threshold', 'name') || textOf(element, 'threshold');

function fromElement(element: Element): ScriptTrigger {
  const values = new Map(children(element).map((field) => [field.tagName, textOf(field)]));
  return { name: element.tagName, values: values.set('threshold', thresholdOf(element)) };
}

const triggerElements = (root: Element): Element[] => [
  ...children(child(root, 'triggers')),
  ...children(child(root, 'properties'), PIPELINE_TRIGGERS).flatMap((it) => children(child(it, 'triggers'))),
];

function filterOf(values: ScriptTrigger['values']): PushFilter | null {
  const text = (name: string) => values.get(name)?.trim() ?? '';
  const type = text('branchFilterType');
  const names = (name: string) =>
    type === 'NameBasedFilter'
      ? text(name)
          .split(',')
          .map((each) => each.trim())
          .filter(Boolean)
      : [];
  const filter = {
    include: names('includeBranchesSpec'),
    exclude: names('excludeBranchesSpec'),
    regex: (type === 'RegexBasedFilter' && text('targetBranchRegex')) || null,
    skippable: text('ciSkip') === 'true' || text('buildInstructionFilterType') === 'CI_SKIP',
  };
  return filter.include.length + filter.exclude.length > 0 || filter.regex || filter.skippable ? filter : null;
}

function startsOf(triggers: ScriptTrigger[]): StartTriggers {
  const of = (kind: Kind) => triggers.filter((it) => kindOf(it) === kind).map(({ values }) => values);
  const pushes = of('push').filter((values) => values.get('triggerOnPush')?.trim() !== 'false');
  return {
    timers: of('timer')
      .map((values) => values.get('spec') ?? values.get('') ?? '')
      .filter((spec) => spec.trim()),
    polls: of('poll').length > 0,
    pushes: pushes.length > 0,
    pushFilter: pushes.map(filterOf).find(Boolean) ?? null,
    upstream: of('upstream').flatMap((values) =>
      // A threshold that only Groovy can tell must not be taken for the usual one.
      values.get('threshold') === null
        ? []
        : linksOf(values.get('upstreamProjects') ?? values.get('') ?? '', values.get('threshold')),
    ),
  };
}

/** The triggers that a job has now. On a copy, which is pushed without any, they are its script's. */
export const activeTriggers = (root: Element): StartTriggers => startsOf(triggerElements(root).map(fromElement));

const FIRING_ARGUMENTS = ['', 'spec', 'scmpoll_spec', 'upstreamProjects'];

/** An inline script whose timers, polls and upstream jobs, as far as they are in plain sight, are left empty. */
export function scriptWithoutTriggers(script: string): string {
  const literals = triggersInScript(script)
    .filter((trigger) => kindOf(trigger) && kindOf(trigger) !== 'push' && trigger.values.get('threshold') !== null)
    .flatMap((trigger) => FIRING_ARGUMENTS.flatMap((name) => trigger.literals?.get(name) ?? []))
    .sort((a, b) => a.from - b.from);
  const pieces = literals.map(
    ({ from, to }, index) =>
      script.slice(literals[index - 1]?.to ?? 0, from) + script.slice(from, to).replace(/[^\n]+/g, ''),
  );
  return pieces.join('') + script.slice(literals.at(-1)?.to);
}

/** Jenkins writes a script's triggers into the job, and notes that they are the script's to take away again. */
function trackedIn(root: Element): (trigger: Element) => boolean {
  const listed = (...path: string[]) => children(child(root, 'actions', ...path)).map((it) => textOf(it).trim());
  const declared = new Set(listed(DECLARATIVE_TRACKER, 'triggers'));
  const all = listed(SCRIPTED_TRACKER, 'jobPropertyDescriptors').includes(PIPELINE_TRIGGERS);
  return ({ tagName }) => all || declared.has(tagName);
}

/** As in Jenkins, a job has one trigger of each kind, and its script's replaces its own. */
const combined = (own: StartTriggers, script: StartTriggers): StartTriggers => ({
  timers: script.timers.length > 0 ? script.timers : own.timers,
  polls: script.polls || own.polls,
  pushes: script.pushes || own.pushes,
  pushFilter: script.pushFilter ?? own.pushFilter,
  upstream: script.upstream.length > 0 ? script.upstream : own.upstream,
});

export function readTriggerFacts(root: Element): TriggerFacts {
  const script = textOf(root, 'definition', 'script');
  const elements = triggerElements(root);
  const isTracked = trackedIn(root);
  const inline = triggersInScript(script);
  // An inline script that has no word for triggers has given up those that an earlier one left in the job.
  const mayDeclare = !script || /\btriggers\s*\{|\bpipelineTriggers\b|\b(library|load)\b|@Library/.test(script);
  const publishers = child(root, 'publishers');
  const unsupported = [
    ...[...elements.map(fromElement), ...inline].filter((it) => !kindOf(it)).map(({ name }) => name),
    ...descendants(root).flatMap((it) =>
      STARTS_JOBS.filter((name) => [it.tagName, it.getAttribute('class')].includes(name)),
    ),
    // Inside another step, such as a conditional one, it stays in the copy.
    ...descendants(root).flatMap((it) =>
      [it.tagName, it.getAttribute('class')].includes(BUILD_TRIGGER) && it.parentNode !== publishers
        ? BUILD_TRIGGER
        : [],
    ),
    ...(startsJobs(script) ? ['build'] : []),
  ];
  return {
    own: startsOf(elements.filter((element) => !isTracked(element)).map(fromElement)),
    inline: startsOf(inline),
    tracked: startsOf(mayDeclare ? elements.filter(isTracked).map(fromElement) : []),
    mayDeclare,
    downstream: children(publishers, BUILD_TRIGGER).flatMap((it) =>
      linksOf(textOf(it, 'childProjects'), thresholdOf(it)),
    ),
    unsupported: [...new Set(unsupported)],
  };
}

export function resolveLink({ job, threshold }: WrittenLink, holder: string): ResolvedLink {
  const written = job.split('/').filter(Boolean);
  const path = job.startsWith('/') ? [] : holder.split('/').slice(0, -1);
  for (const part of written) {
    if (part === '..' && path.length > 0 && path.at(-1) !== '..') path.pop();
    else if (part !== '.') path.push(part);
  }
  const [first, fromTop] = [path.join('/'), written.join('/')];
  const plain = !written.includes('..') && !written.includes('.');
  return { job: first, fallback: plain && fromTop !== first ? fromTop : null, threshold };
}

/** `learned` is what the job's script declared when it last ran. */
export function triggersOf(facts: TriggerFacts, jobName: string, learned?: StartTriggers | null): JobTriggers {
  const starts = combined(facts.own, combined(learned ?? facts.tracked, facts.inline));
  return {
    ...starts,
    upstream: starts.upstream.map((link) => resolveLink(link, jobName)),
    downstream: facts.downstream.map((link) => resolveLink(link, jobName)),
    unsupported: facts.unsupported,
  };
}

/** From a `config.xml` and its inline script. A `build` step is listed as unsupported under that name. */
export const readTriggers = (root: Element, jobName: string): JobTriggers =>
  triggersOf(readTriggerFacts(root), jobName);
