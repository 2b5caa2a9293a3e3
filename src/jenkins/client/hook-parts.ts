/** A file in `groovy/hook/parts/`. A controller on which it runs has the feature of that name. */
export interface HookPart {
  name: string;
  /** What it does, as a sentence. */
  about: string;
  /** What an operator does if it fails to start, such as installing the plugins that it imports from. */
  cure?: string;
  /** Only the hook in `init.groovy.d` has it, and no build needs it. */
  installedOnly?: true;
  /** A controller that can't run Pipelines has no use for it. */
  forPipelines?: true;
}

/** They start in this order. */
export const HOOK_PARTS: readonly HookPart[] = [
  { name: 'enrolment', about: 'Registers the controller, and says at once when builds end.', installedOnly: true },
  { name: 'downstream', about: "Makes the builds of Parameterized Trigger the fleet's." },
  { name: 'freestyle', about: "Performs a freestyle build's steps that reach other jobs." },
  { name: 'files', about: "Keeps a freestyle build from finding an earlier build's file parameter in its workspace." },
  { name: 'history', about: "Gives a run the fleet's number, causes and earlier builds." },
  { name: 'leftovers', about: 'Kills the processes that a freestyle build leaves running.' },
  { name: 'queue-file', about: "Keeps a crash from running the fleet's builds again from queue.xml." },
  {
    name: 'supersede',
    about: 'Ends a build that a newer one has superseded as NOT_BUILT, with the cause that Jenkins gives.',
    forPipelines: true,
  },
  { name: 'timers', about: "Refuses the timers and SCM polls that a Jenkinsfile sets on a job's copy." },
  {
    name: 'questions',
    about: 'Lets a running build ask the scheduler, and lets one that only waits give up its slot.',
  },
  { name: 'copies', about: 'Puts the files that copyArtifacts takes from any controller into the workspace.' },
  {
    name: 'steps',
    about: "Makes a Pipeline's build, lock, milestone and copyArtifacts work across the fleet.",
    cure: 'Install the plugins Pipeline (workflow-aggregator) and Pipeline: Groovy Libraries.',
    forPipelines: true,
  },
  {
    name: 'gates',
    about: 'Answers an input step in the name of whoever answered it here.',
    cure: 'Install the plugin Pipeline: Input Step.',
    forPipelines: true,
  },
  {
    name: 'params',
    about: "Keeps the scheduler's own parameters out of a script's params.",
    cure: 'Install the plugin Pipeline: Groovy.',
    forPipelines: true,
  },
];

/** By name, null for a part that runs, and otherwise why it doesn't. */
export type PartReports = Record<string, string | null>;

/** The implicit library of the part `steps`, as a run lists it. */
export const HOOK_LIBRARY = { name: 'jenkins-scheduler', version: 'jsched-hook' };
