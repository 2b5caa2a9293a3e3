import { Webhook } from 'standardwebhooks';
import { bodyOf } from '../support/api';
import { freestyle, git } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { buildsOf, commitId, deliver, fromGitHub, polling, pushOf, SECRET, sign, triggersOf } from './helpers';

const URL = 'https://git.example.com/shop/app.git';
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const asForm = (payload: string) => new URLSearchParams({ payload }).toString();

async function withJob() {
  const api = await startScheduler();
  await api.saveJob('app', polling('git@git.example.com:Shop/app'));
  return api;
}

const setSecret = async (api, body: object = { secret: SECRET }) => bodyOf(await api.post('/push-secret', body));

/** Each gives the headers and the body of a push of a commit, under a secret. */
const SENDERS: Record<string, (after: string, secret: string) => [Record<string, string>, string]> = {
  GitHub(after, secret) {
    const body = JSON.stringify(pushOf(URL, { after, commits: [{ id: after, message: '修复 '.repeat(400_000) }] }));
    return [{ 'x-github-event': 'push', 'x-hub-signature-256': `sha256=${sign(body, secret)}` }, body];
  },
  'GitHub as a form'(after, secret) {
    const body = asForm(JSON.stringify(pushOf(URL, { after }), null, 1));
    return [{ ...FORM, 'x-github-event': 'push', 'x-hub-signature-256': `sha256=${sign(body, secret)}` }, body];
  },
  'Gitea as a form'(after, secret) {
    const json = JSON.stringify(pushOf(URL, { after, pusher: { login: 'ada', full_name: 'Ada L' } }), null, 2);
    const headers = { 'x-gitea-event': 'push', 'x-github-event': 'push', 'x-gitea-signature': sign(json, secret) };
    return [{ ...FORM, ...headers }, asForm(json)];
  },
  GitLab: (after, secret) => [{ 'x-gitlab-event': 'Push Hook', 'x-gitlab-token': secret }, ofGitLab(after)],
  'GitLab with a signing token'(after, secret) {
    const [body, now] = [ofGitLab(after), new Date()];
    const signed = {
      'webhook-id': after,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(after, now, body),
    };
    return [{ 'x-gitlab-event': 'Push Hook', ...signed }, body];
  },
  Gitee: (after, secret) => [
    { 'x-gitee-event': 'Push Hook', 'x-gitee-token': secret },
    JSON.stringify(pushOf(URL, { after })),
  ],
  'Gitee with a signature': (after, secret) => [
    signedByGitee(Date.now(), secret),
    JSON.stringify(pushOf(URL, { after })),
  ],
};

function ofGitLab(after: string) {
  const project = { git_http_url: URL, git_ssh_url: 'ssh://git@git.example.com:2222/shop/app.git' };
  return JSON.stringify({
    object_kind: 'push',
    ref: 'refs/heads/main',
    before: commitId(0),
    after,
    project,
    user_username: 'ada',
  });
}

const signedByGitee = (time: number, secret: string) => ({
  'x-gitee-event': 'Push Hook',
  'x-gitee-timestamp': String(time),
  'x-gitee-token': sign(`${time}\n${secret}`, secret, 'base64'),
});

describe('a push', () => {
  it("is verified by its provider's own scheme, and makes one build however often it comes", async () => {
    const api = await withJob();
    const { secret } = await setSecret(api, {});
    const wrong = `whsec_${Buffer.alloc(32).toString('base64')}`;
    for (const [index, [name, send]] of Object.entries(SENDERS).entries()) {
      const commit = commitId(index + 2);
      expect([name, (await deliver(api, ...send(commit, wrong))).status]).toEqual([name, 401]);
      const answers = await Promise.all([1, 2].map(() => deliver(api, ...send(commit, secret))));
      const builds = answers.flatMap((answer) => answer.builds).sort((a, b) => a.repeated - b.repeated);
      expect([name, builds]).toMatchObject([name, [false, true].map((repeated) => ({ number: index + 1, repeated }))]);
      expect((await api.read(`/builds/${builds[0].id}`)).cause).toMatchObject({
        type: 'push',
        message: `push of ${commit.slice(0, 8)} to main by ada`,
        push: { provider: name.split(' ')[0], ref: 'refs/heads/main', commit },
      });
    }
    const body = JSON.stringify(pushOf(URL));
    expect((await deliver(api, signedByGitee(Date.now() - 2 * 3_600_000, secret), body)).status).toBe(401);
    expect((await deliver(api, { 'x-github-event': 'push' }, body)).status).toBe(401);
    expect((await deliver(api, {}, body)).status).toBe(401);
    expect(JSON.stringify([api.logs, await api.read('/audit'), await api.read('/push-secret')])).not.toContain(secret);
  });

  it('says why a job got no build, and reaches no other tenant', async () => {
    const api = await withJob();
    expect((await triggersOf(api, 'app')).problems).toEqual([expect.stringContaining('tenants push-secret default')]);
    await setSecret(api);
    const other = await api.as('other', 'admin');
    await other.saveJob('theirs', polling(URL));
    await api.saveJob('by-hand', freestyle('true', git(URL, '*/main')));
    await api.saveJob('disabled', polling(URL), { disabled: true });
    await api.saveJob('off', polling(URL), { triggers: false });
    await api.saveJob('release', polling(URL, 'origin/release/*'));
    expect(await fromGitHub(api, pushOf(URL))).toMatchObject({
      builds: [{ job: 'app' }],
      skipped: [
        { job: 'release', reason: 'it builds only origin/release/*' },
        { job: 'disabled', reason: 'it is disabled' },
        { job: 'off', reason: 'its triggers are off' },
      ],
    });
    expect(await buildsOf(other, 'theirs')).toEqual([]);
    await api.saveJob('release', polling(URL, ':origin/\\p{Alpha}+'));
    expect((await triggersOf(api, 'release')).problems).toEqual([expect.stringContaining('only Java can read')]);
    const refusals = await Promise.all(['other', 'nobody'].map((tenant) => fromGitHub(api, pushOf(URL), { tenant })));
    expect(refusals.map(({ status, detail }) => [status, detail])).toEqual(Array(2).fill([401, refusals[1].detail]));

    expect((await fromGitHub(api, pushOf(URL, { after: commitId(0) }))).message).toContain('was deleted');
    expect((await fromGitHub(api, pushOf('https://git.example.com/shop/web'))).message).toContain('No job');
    const ping = { 'x-github-event': 'ping', 'x-hub-signature-256': `sha256=${sign('{}')}` };
    expect(await deliver(api, ping, '{}')).toMatchObject({ status: 200, builds: [] });
    expect(await fromGitHub(api, pushOf(URL, { ref: 'refs/heads/a b:c' }))).toMatchObject({
      status: 400,
      errors: [{ field: 'ref' }],
    });
    expect((await deliver(api, { 'x-gitlab-event': 'Push Hook', 'x-gitlab-token': SECRET }, '<a/>')).status).toBe(400);
    expect(await buildsOf(api, 'app')).toHaveLength(1);
  });

  it('counts again after its branch was forced back, and is made whole by a repeat after a full backlog', async () => {
    const api = await withJob();
    await setSecret(api);
    const step = async (from: number, to: number, id: string) =>
      (await fromGitHub(api, pushOf(URL, { before: commitId(from), after: commitId(to) }), { id })).builds[0].number;
    const numbers = [await step(1, 2, 'a'), await step(1, 2, 'other webhook'), await step(2, 1, 'b')];
    numbers.push(await step(1, 2, 'a'), await step(1, 2, 'c'), await step(1, 2, 'd'), await step(2, 1, 'b'));
    expect(numbers).toEqual([1, 1, 2, 1, 3, 3, 2]);

    await api.saveJob('second', polling(URL));
    await api.put('/tenants/default', { backlogLimit: 4 }).expect(200);
    const push = pushOf(URL, { after: commitId(7) });
    expect(await fromGitHub(api, push)).toMatchObject({ status: 429, code: 'backlog_full' });
    await api.put('/tenants/default', { backlogLimit: null }).expect(200);
    expect((await fromGitHub(api, push)).builds).toMatchObject([
      { repeated: true },
      { job: 'second', repeated: false },
    ]);
  });

  it('is taken under the old secret while they overlap, and not for a disabled tenant', async () => {
    const api = await startScheduler();
    const team = await api.as('team', 'admin');
    const statusUnder = async (secret: string) =>
      (await fromGitHub(api, pushOf(URL), { secret, tenant: 'Team' })).status;
    await setSecret(team, { secret: ` ${SECRET}\r\n` });
    expect(await setSecret(team)).toEqual({
      url: `${api.url}/api/v1/pushes/team`,
      isSet: true,
      previousValidUntil: null,
    });
    await team.post('/push-secret', {}).expect(409);
    await team.post('/push-secret', { secret: 'short', replace: true }).expect(400);
    const second = (await setSecret(team, { replace: true })).secret;
    expect([await statusUnder(SECRET), await statusUnder(second)]).toEqual([200, 200]);
    const third = (await setSecret(team, { replace: true, overlap: 0 })).secret;
    expect([await statusUnder(second), await statusUnder(third)]).toEqual([401, 200]);
    await api.put('/tenants/team', { disabled: true }).expect(200);
    expect(await statusUnder(third)).toBe(401);
  });
});
