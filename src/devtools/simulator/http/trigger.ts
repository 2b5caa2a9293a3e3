import { unescape } from 'node:querystring';
import { fileValueOf, type ParameterDefinition, type ParameterValue, takesFile, valueOf } from '../config/parameters';
import { textOf } from '../config/xml';
import type { Cause } from '../model/causes';
import type { Item } from '../model/item';
import { containerPage, page, redirect, type Reply, ReplyError } from './reply';
import type { Request } from './request';

/* A job's `build` and `buildWithParameters` routes. */

const CONTROLS = ['delay', 'token', 'cause'];

/** The full name of the job that a request would trigger, whether or not there is such a job. */
export function triggeredJob({ path }: Request): string | undefined {
  const jobs = /((?:\/job\/[^/]+)+)\/build(?:WithParameters)?\/?$/.exec(path)?.[1];
  return jobs && unescape(jobs.replace(/\/job(\/[^/]+)/g, '$1').slice(1));
}

export function recordTrigger({ jenkins, parameters }: Request, job: string, status: number): void {
  jenkins.activity.triggered({
    job,
    parameters: Object.fromEntries([...parameters].filter(([name]) => !CONTROLS.includes(name))),
    cause: parameters.get('cause'),
    status,
    receivedAt: jenkins.lifetime.now(),
  });
}

export function trigger(request: Request, job: Item): Reply {
  const { jenkins, base } = request;
  const definitions = job.parameterDefinitions;
  const delayMs = delayOf(request) ?? job.quietPeriodMs;
  const cause = authorize(request, job);
  if (!job.buildable) return containerPage(409, `${job.fullName} is not buildable`);

  if (request.rest === 'build' && definitions) {
    const submitted = request.submittedValues();
    if (!submitted) return containerPage(400, 'This page expects a form submission');
    const { merged } = jenkins.queue.schedule(job, submittedValues(definitions, submitted), { kind: 'user' }, delayMs);
    return merged ? request.redirect(job.path) : redirect(base + job.path, 201);
  }
  if (request.rest !== 'build' && !definitions) return containerPage(400, `${job.fullName} is not parameterized`);
  const values = definitions?.flatMap((definition) => {
    if (takesFile(definition)) return fileValueOf(definition, request.files.get(definition.name)) ?? [];
    const given = request.parameters.getAll(definition.name);
    if (given.length > 1) throw new Error(`Illegal number of parameter values for ${definition.name}`);
    return valueOf(definition, given[0]);
  });
  const { item, merged } = jenkins.queue.schedule(job, values, cause, delayMs);
  return redirect(`${base}queue/item/${item.id}/`, merged && definitions ? 303 : 201);
}

export function submittedValues(definitions: ParameterDefinition[], submitted: Map<string, string>): ParameterValue[] {
  return [...submitted].map(([name, value]) => {
    const definition = definitions.find((each) => each.name === name);
    if (!definition) throw new Error(`No such parameter definition: ${name}`);
    return valueOf(definition, definition.type === 'Password' && value === '<DEFAULT>' ? undefined : value);
  });
}

/** The job's own token stands in for the Build permission and for POST. */
function authorize(request: Request, job: Item): Cause {
  const expected = textOf(job.config, 'authToken');
  const token = request.parameters.get('token');
  if (expected === undefined || token === null) {
    request.require('Job/Build');
    request.requirePost();
    return { kind: 'user' };
  }
  if (token !== expected) throw new ReplyError(page(403, 'Access Denied Invalid token provided.'));
  return { kind: 'remote', address: request.address, note: request.parameters.get('cause') };
}

/** A bare number is milliseconds, and only whole seconds count. */
function delayOf(request: Request): number | undefined {
  const delay = request.parameters.get('delay');
  if (delay === null) return undefined;
  const [, amount, unit] = /^(\d+)(secs?)?$/.exec(delay.trim()) ?? [];
  if (!amount) throw new Error(`Invalid time duration value: ${delay}`);
  return 1000 * (unit ? Number(amount) : Math.floor(Number(amount) / 1000));
}
