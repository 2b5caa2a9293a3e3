import { child, children, descendants, type Element, textOf } from '../dom/xml';
import { classOf } from './hook-builders';
import { BUILD_TRIGGER, localStarts } from './local-starts';
import { type ScriptTrigger, startsJobs, triggersInScript } from './script-triggers';

/* Reads a job's triggers, and its links to upstream and downstream jobs. */

export const PIPELINE_TRIGGERS = 'org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty';
export const SCRIPTED_TRACKER = 'org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction';
export const DECLARATIVE_TRACKER =
  'org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobPropertyTrackerAction';

/** From the best result to the worst. */
export const RESULT_THRESHOLDS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'] as const;
export type ResultThreshold = (typeof RESULT_THRESHOLDS)[number];

/** A link to an upstream or downstream job, as it stands in a `config.xml`. */
export interface WrittenLink {
  /** As the job spells it. */
  job: string;
  /** The worst result of the upstream build that still starts the downstream job. */
  threshold: ResultThreshold;
}

/** A link whose name has been resolved against the folder of the job that holds it. */
export interface ResolvedLink extends WrittenLink {
  /**
   * The full name that Jenkins tries first: the written name, relative to the folder of the job that holds the link.
   */
  job: string;
  /** The name that Jenkins tries if there is no such job: the written name, relative to the top. */
  fallback: string | null;
}

/** What the triggers of the GitLab and Gitee plugins ask of a push. */
export interface PushFilter {
  /** Branch names with `*` and `**`. No `include` means all. */
  include: string[];
  exclude: string[];
  regex: string | null;
  /** A push is skipped if its last commit's message says `[ci-skip]`. */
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
  /** Triggers that the scheduler never fires, and ways to start other jobs that it doesn't take over. */
  unsupported: string[];
}

/** A job's triggers, with their links not yet resolved against the job's name. */
export interface TriggerFacts extends Pick<JobTriggers<WrittenLink>, 'downstream' | 'unsupported'> {
  own: StartTriggers;
  /** The triggers that the job's inline script declares with literal values. */
  inline: StartTriggers;
  /**
   * The triggers that the script declared on the Jenkins that the job came from. They apply until a run shows others.
   */
  tracked: StartTriggers;
  /** The job's script may declare triggers. */
  mayDeclare: boolean;
}

type TriggerKind = 'timer' | 'poll' | 'push' | 'upstream';

/** The kind of each trigger, by the last part of its class name and by its Pipeline symbol. */
const KINDS = new Map<string, TriggerKind>([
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
  'au.com.centrumsystems.hudson.plugin.buildpipeline.trigger.BuildPipelineTrigger',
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

function startTriggersOf(triggers: ScriptTrigger[]): StartTriggers {
  const of = (kind: TriggerKind) => triggers.filter((it) => kindOf(it) === kind).map(({ values }) => values);
  const pushes = of('push').filter((values) => values.get('triggerOnPush')?.trim() !== 'false');
  return {
    timers: of('timer')
      .map((values) => values.get('spec') ?? values.get('') ?? '')
      .filter((spec) => spec.trim()),
    polls: of('poll').length > 0,
    pushes: pushes.length > 0,
    pushFilter: pushes.map(filterOf).find(Boolean) ?? null,
    upstream: of('upstream').flatMap((values) =>
      // A link with a computed threshold is left out, rather than given the default threshold.
      values.get('threshold') === null
        ? []
        : linksOf(values.get('upstreamProjects') ?? values.get('') ?? '', values.get('threshold')),
    ),
  };
}

/** The triggers in a job's XML. A copy is pushed without any, so on a copy they were declared by its script. */
export const activeTriggers = (root: Element): StartTriggers => startTriggersOf(triggerElements(root).map(fromElement));

const FIRING_ARGUMENTS = ['', 'spec', 'scmpoll_spec', 'upstreamProjects'];

/**
 * The inline script with the literal arguments of its timers, polls and upstream triggers emptied, so that none fires.
 */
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

/** Returns a test for whether a trigger came from the script. Jenkins lists such triggers in a tracker action. */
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
  // An inline script that never mentions triggers has given up any that an earlier script left in the job.
  const mayDeclare = !script || /\btriggers\s*\{|\bpipelineTriggers\b|\b(library|load)\b|@Library/.test(script);
  const publishers = child(root, 'publishers');
  const unsupported = [
    ...[...elements.map(fromElement), ...inline].filter((it) => !kindOf(it)).map(({ name }) => name),
    ...descendants(root).flatMap((it) => STARTS_JOBS.filter((name) => name === classOf(it))),
    ...localStarts(root).map(({ element }) => classOf(element)),
    ...(startsJobs(script) ? ['build'] : []),
  ];
  return {
    own: startTriggersOf(elements.filter((element) => !isTracked(element)).map(fromElement)),
    inline: startTriggersOf(inline),
    tracked: startTriggersOf(mayDeclare ? elements.filter(isTracked).map(fromElement) : []),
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

/** The triggers in effect for a job. `learned` is what the job's script declared when it last ran. */
export function triggersOf(facts: TriggerFacts, jobName: string, learned?: StartTriggers | null): JobTriggers {
  const starts = combined(facts.own, combined(learned ?? facts.tracked, facts.inline));
  return {
    ...starts,
    upstream: starts.upstream.map((link) => resolveLink(link, jobName)),
    downstream: facts.downstream.map((link) => resolveLink(link, jobName)),
    unsupported: facts.unsupported,
  };
}

/** Reads the triggers of a `config.xml` and its inline script. A `build` step is listed as unsupported. */
export const readTriggers = (root: Element, jobName: string): JobTriggers =>
  triggersOf(readTriggerFacts(root), jobName);
