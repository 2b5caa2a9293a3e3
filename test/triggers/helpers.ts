import { createHmac, randomUUID } from 'node:crypto';
import { Clock } from '../../src/platform/database/clock';
import { Database } from '../../src/platform/database/database';
import { type Api, bodyOf } from '../support/api';
import { freestyle, git } from '../support/job-xml';
import type { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

type Instance = Awaited<ReturnType<typeof startScheduler>>;

export const trigger = (type: string, fields = '<spec/>') => `<${type}>${fields}</${type}>`;
export const timer = (spec: string) => trigger('hudson.triggers.TimerTrigger', `<spec>${spec}</spec>`);
export const POLLS = trigger('hudson.triggers.SCMTrigger', '<spec>H/5 * * * *</spec>');
export const triggers = (...each: string[]) => `<triggers>${each.join('')}</triggers>`;
export const pipelineTriggers = (...each: string[]) =>
  `<properties>${trigger('org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty', triggers(...each))}</properties>`;

const ORDINALS = ['SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'];
const threshold = (name: string) =>
  `<threshold><name>${name}</name><ordinal>${ORDINALS.indexOf(name)}</ordinal></threshold>`;

export const after = (jobs: string, worst = 'SUCCESS') =>
  trigger(
    'jenkins.triggers.ReverseBuildTrigger',
    `<spec/><upstreamProjects>${jobs}</upstreamProjects>${threshold(worst)}`,
  );
export const starts = (jobs: string, worst = 'SUCCESS') =>
  `<publishers>${trigger('hudson.tasks.BuildTrigger', `<childProjects>${jobs}</childProjects>${threshold(worst)}`)}</publishers>`;

export const timed = (spec: string) => freestyle('true', triggers(timer(spec)));
export const polling = (url: string, branch = '*/main', script = 'true') =>
  freestyle(script, git(url, branch) + triggers(POLLS));

/** Oldest first. */
export const buildsOf = async (api: Api, job: string) =>
  (await api.read(`/builds?job=${encodeURIComponent(job)}`)).items.reverse();
export const triggersOf = (api: Api, job: string) => api.read(`/jobs/${encodeURIComponent(job)}/triggers`);
export const switchTriggers = async (api: Api, job: string, on: boolean) =>
  bodyOf(await api.put(`/jobs/${encodeURIComponent(job)}/triggers`, { on }));

/** Stops an instance's clock at a time. */
export function setClock({ app }: Instance, time: string) {
  jest.spyOn(app.get(Clock), 'now').mockImplementation(() => new Date(time));
}

/** Sets the leader's clock past a time by the 5 s that ticks wait, and waits until it has dealt with that minute. */
export async function advanceClockTo(api: Instance, time: string) {
  setClock(api, new Date(Date.parse(time) + 5000).toISOString());
  await until(async () => {
    const [{ doneUntil }] = await api.app.get(Database).rows<{ doneUntil: Date }>('SELECT * FROM timer_progress');
    return doneUntil?.toISOString().slice(0, 16) === time.slice(0, 16);
  });
}

/** Waits until no downstream build is pending. */
export const untilDownstreamStarted = ({ app }: Instance) =>
  until(async () => (await app.get(Database).rows('SELECT * FROM downstream_due')).length === 0);

export const SECRET = 'a-secret-for-pushes';
export const sign = (text: string, secret = SECRET, encoding: 'hex' | 'base64' = 'hex') =>
  createHmac('sha256', secret).update(text).digest(encoding);
export const commitId = (digit: string | number) => String(digit).repeat(40);

export const pushOf = (url: string, rest: object = {}) => ({
  ref: 'refs/heads/main',
  before: commitId(1),
  after: commitId(2),
  forced: false,
  repository: { clone_url: url },
  pusher: { name: 'ada' },
  ...rest,
});

export async function deliver({ url }: Api, headers: Record<string, string>, body: string, tenant = 'default') {
  const answer = await fetch(`${url}/api/v1/pushes/${tenant}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  });
  return { ...(await answer.json()), status: answer.status };
}

export function fromGitHub(
  api: Api,
  push: object,
  { id = randomUUID() as string, secret = SECRET, tenant = 'default' } = {},
) {
  const body = JSON.stringify(push);
  const signature = `sha256=${sign(body, secret)}`;
  return deliver(
    api,
    { 'x-github-event': 'push', 'x-github-delivery': id, 'x-hub-signature-256': signature },
    body,
    tenant,
  );
}
