import { asStrings } from '../config/parameters';
import { JENKINS_HOME } from '../model/built-in-node';
import type { Run } from '../model/run';

/* The environment variables of a run. */

export type Environment = Record<string, string>;

export const tagOf = (job: string, number: number): string => `jenkins-${job.replaceAll('/', '-')}-${number}`;

/** Jenkins' variables, then the parameters, which win over them. */
export function environmentOf(run: Run, extra: Environment = {}): Environment {
  const { job, number } = run;
  const own: Environment = {
    BUILD_NUMBER: String(number),
    BUILD_ID: String(number),
    BUILD_DISPLAY_NAME: `#${number}`,
    BUILD_TAG: tagOf(job.fullName, number),
    JOB_NAME: job.fullName,
    JOB_BASE_NAME: job.name,
    JENKINS_HOME,
    CI: 'true',
    ...run.record.start?.links,
    ...extra,
  };
  const parameters = asStrings(run.record.parameters);
  const environment = { ...own, ...parameters };
  for (const [name, value] of Object.entries(parameters)) environment[name] = expand(value, environment);
  return environment;
}

export function nodeVariables(workspace: string, labels: readonly string[]): Environment {
  return { WORKSPACE: workspace, NODE_NAME: 'built-in', NODE_LABELS: labels.join(' '), EXECUTOR_NUMBER: '0' };
}

/** Names ignore case, as in Jenkins' `EnvVars`. */
export function lookUp(environment: Environment, name: string): string | undefined {
  if (Object.hasOwn(environment, name)) return environment[name];
  return Object.entries(environment).find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1];
}

/** Replaces `$NAME` and `${NAME}` where defined, and `$$` with `$`. */
export function expand(text: string, environment: Environment): string {
  return text.replace(/\$(?:\$|(\w+)|\{([\w.]+)\})/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    return name === undefined ? '$' : (lookUp(environment, name) ?? whole);
  });
}
