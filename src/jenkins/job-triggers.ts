import { type ScriptTrigger, startsJobs, triggersInScript } from './script-triggers';
import { child, children, descendants, type Element, textOf } from './xml';

export const PIPELINE_TRIGGERS = 'org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty';
export const BUILD_TRIGGER = 'hudson.tasks.BuildTrigger';
export const SCRIPTED_TRACKER = 'org.jenkinsci.plugins.workflow.multibranch.JobPropertyTrackerAction';
export const DECLARATIVE_TRACKER =
  'org.jenkinsci.plugins.pipeline.modeldefinition.actions.DeclarativeJobPropertyTrackerAction';

/** From the best result to the worst. */
export const THRESHOLDS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'] as const;
export type Threshold = (typeof THRESHOLDS)[number];

export interface WrittenLink {
  /** As the job spells it. */
  job: string;
  /** The worst result of the upstream build that still starts the downstream job. */
  threshold: Threshold;
}

export interface Link extends WrittenLink {
  /** The full name that Jenkins tries first: the spelling, from the folder of the job that holds it. */
  job: string;
  /** The name that Jenkins tries if there is no such job: the same spelling from the top. */
  fallback: string | null;
}

/** What starts a job's builds. */
export interface Starts<L = WrittenLink> {
  timers: string[];
  polls: boolean;
  pushes: boolean;
  upstream: L[];
}

export interface JobTriggers<L = Link> extends Starts<L> {
  downstream: L[];
  /** Triggers that never fire here, and steps that start other jobs on their controller, past the scheduler. */
  unsupported: string[];
}

/** A job's triggers, whatever its name. */
export interface TriggerFacts extends Pick<JobTriggers<WrittenLink>, 'downstream' | 'unsupported'> {
  own: Starts;
  /** What its script is expected to declare, until a run has shown it. */
  script: Starts;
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

export const NO_STARTS: Starts = { timers: [], polls: false, pushes: false, upstream: [] };

const kindOf = ({ name }: ScriptTrigger) => KINDS.get(name.slice(name.lastIndexOf('.') + 1));

function linksOf(list: string, given: string | null | undefined): WrittenLink[] {
  const threshold = THRESHOLDS.find((name) => name === given?.trim().toUpperCase()) ?? 'SUCCESS';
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

function startsOf(triggers: ScriptTrigger[]): Starts {
  const of = (kind: Kind) => triggers.filter((it) => kindOf(it) === kind).map(({ values }) => values);
  return {
    timers: of('timer')
      .map((values) => values.get('spec') ?? values.get('') ?? '')
      .filter((spec) => spec.trim()),
    polls: of('poll').length > 0,
    pushes: of('push').some((values) => values.get('triggerOnPush')?.trim() !== 'false'),
    upstream: of('upstream').flatMap((values) =>
      // A threshold that only Groovy can tell must not be taken for the usual one.
      values.get('threshold') === null
        ? []
        : linksOf(values.get('upstreamProjects') ?? values.get('') ?? '', values.get('threshold')),
    ),
  };
}

/** The triggers that a job has now. On a copy, which is pushed without any, they are its script's. */
export const armedStarts = (root: Element): Starts => startsOf(triggerElements(root).map(fromElement));

/** Jenkins writes a script's triggers into the job, and notes that they are the script's to take away again. */
function isTracked(root: Element, { tagName }: Element): boolean {
  const listed = (...path: string[]) => children(child(root, 'actions', ...path)).map((it) => textOf(it).trim());
  return (
    listed(DECLARATIVE_TRACKER, 'triggers').includes(tagName) ||
    listed(SCRIPTED_TRACKER, 'jobPropertyDescriptors').includes(PIPELINE_TRIGGERS)
  );
}

/** As in Jenkins, a job has one trigger of each kind, and its script's replaces its own. */
export const combined = (own: Starts, script: Starts): Starts => ({
  timers: script.timers.length > 0 ? script.timers : own.timers,
  polls: script.polls || own.polls,
  pushes: script.pushes || own.pushes,
  upstream: script.upstream.length > 0 ? script.upstream : own.upstream,
});

export function readTriggerFacts(root: Element): TriggerFacts {
  const script = textOf(root, 'definition', 'script');
  const elements = triggerElements(root);
  const tracked = elements.filter((element) => isTracked(root, element));
  const inline = triggersInScript(script);
  // An inline script that has no word for triggers has given up those that an earlier one left in the job.
  const mayDeclare = !script || /\btriggers\s*\{|\bpipelineTriggers\b|\b(library|load)\b|@Library/.test(script);
  const unsupported = [
    ...[...elements.map(fromElement), ...inline].filter((it) => !kindOf(it)).map(({ name }) => name),
    ...descendants(root).flatMap((it) =>
      STARTS_JOBS.filter((name) => [it.tagName, it.getAttribute('class')].includes(name)),
    ),
    ...(startsJobs(script) ? ['build'] : []),
  ];
  return {
    own: startsOf(elements.filter((element) => !tracked.includes(element)).map(fromElement)),
    script: combined(startsOf(mayDeclare ? tracked.map(fromElement) : []), startsOf(inline)),
    downstream: children(child(root, 'publishers'), BUILD_TRIGGER).flatMap((it) =>
      linksOf(textOf(it, 'childProjects'), thresholdOf(it)),
    ),
    unsupported: [...new Set(unsupported)],
  };
}

function resolve({ job, threshold }: WrittenLink, holder: string): Link {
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
export function triggersOf(facts: TriggerFacts, jobName: string, learned?: Starts | null): JobTriggers {
  const starts = combined(facts.own, learned ?? facts.script);
  return {
    ...starts,
    upstream: starts.upstream.map((link) => resolve(link, jobName)),
    downstream: facts.downstream.map((link) => resolve(link, jobName)),
    unsupported: facts.unsupported,
  };
}

/** From a `config.xml` and its inline script. A `build` step is listed as unsupported under that name. */
export const readTriggers = (root: Element, jobName: string): JobTriggers =>
  triggersOf(readTriggerFacts(root), jobName);
