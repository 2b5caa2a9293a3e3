import { Api, bodyOf } from '../support/api';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

describe('tokens', () => {
  it('are shown once, stored hashed, and fail on every instance when revoked or expired', async () => {
    const a = await startScheduler();
    const b = await startScheduler(a.environment);
    const make = async () => bodyOf(await a.post('/tokens', { name: 'ci', role: 'viewer', expiresIn: '1h' }), 201);
    const [revoked, expired] = [await make(), await make()];
    for (const { token } of [revoked, expired]) await new Api(b.url, token).get('/builds').expect(200);
    const [rows] = await (await connectTo(a.environment.DATABASE_URL)).query('SELECT * FROM tokens');
    expect(JSON.stringify([rows, await a.read('/tokens'), await a.read('/audit')])).not.toContain(
      revoked.token.slice(4),
    );

    await a.delete(`/tokens/${revoked.id}`).expect(200);
    await a.post(`/tokens/${expired.id}/expire`).expect(200);
    await until(async () => (await new Api(b.url, revoked.token).get('/builds')).body.detail?.includes('revoked'));
    await until(async () => (await new Api(b.url, expired.token).get('/builds')).body.detail?.includes('expired'));
    expect((await a.read('/tokens')).items.map(({ state }) => state)).toEqual(['expired', 'revoked']);
  });

  it('of a disabled tenant are refused', async () => {
    const api = await startScheduler();
    const team = await api.as('team', 'viewer');
    await api.put('/tenants/TEAM', { disabled: true }).expect(200);
    expect((await team.get('/builds').expect(403)).body.code).toBe('tenant_disabled');
  });

  it('that are wrong are throttled, and a right one still works', async () => {
    const api = await startScheduler();
    await api.get('/me').expect(200);
    const answers = await Promise.all(Array.from({ length: 60 }, (_, n) => new Api(api.url, `wrong-${n}`).get('/me')));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([401, 429]));
    await api.get('/me').expect(200);
  });
});

describe('the rate limit', () => {
  it('is counted for each token across instances', async () => {
    const a = await startScheduler({ JSCHED_RATE_LIMIT: '0' });
    const [mine, theirs] = [await a.as('default', 'viewer'), await a.as('default', 'viewer')];
    const limited = { ...a.environment, JSCHED_RATE_LIMIT: '1' };
    const [b, c] = [await startScheduler(limited), await startScheduler(limited)];
    // An instance that has never seen the token can refuse it only for what the other counted.
    const refused = await until(async () => {
      const { token } = await a.as('default', 'viewer');
      await new Api(b.url, token).get('/me').expect(200);
      return new Api(c.url, token).get('/me').expect(429);
    });
    expect([refused.body.code, refused.headers['retry-after']]).toEqual(['rate_limited', '1']);
    for (const { token } of [mine, theirs]) await new Api(b.url, token).get('/me').expect(200);
  });

  it('is counted locally while Redis is away', async () => {
    const relay = await startRelay(process.env.TEST_REDIS_URL);
    const api = await startScheduler({ REDIS_URL: relay.url, JSCHED_RATE_LIMIT: '3' });
    relay.set('refusing');
    const answers = await Promise.all(Array.from({ length: 30 }, () => api.get('/me')));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 429]));
  });
});

describe('a request', () => {
  it('has one id in its log lines, its answer and its build', async () => {
    const api = await startScheduler();
    await api.saveJob('job', freestyle('true'));
    const answer = await api.post('/builds', { job: 'job' }).set('x-request-id', 'trace-1');
    expect([answer.headers['x-request-id'], answer.body.requestId]).toEqual(['trace-1', 'trace-1']);
    await until(() => api.logs.some(({ requestId, msg }) => requestId === 'trace-1' && msg === 'answer'));
    expect(api.logs.filter(({ requestId }) => requestId === 'trace-1')).toMatchObject([
      { msg: 'request', method: 'POST' },
      { status: 202 },
    ]);
    const problem = await api
      .get('/builds/9')
      .set('x-request-id', 'not an id')
      .expect('content-type', /problem\+json/);
    expect(problem.body).toMatchObject({ status: 404, title: 'Not Found', requestId: problem.headers['x-request-id'] });
  });

  it('that changes something is in the audit trail', async () => {
    const api = await startScheduler();
    const team = await api.as('team', 'admin');
    await team.saveJob('app', freestyle('true'));
    await team.post('/jobs/app/rename', { name: 'shop' }).expect(200);
    await team.post('/jobs/nothing/disable').expect(404);
    expect((await team.read('/audit')).items).toMatchObject([
      { actor: 'team/admin', action: 'job.rename', target: 'app', details: { name: 'shop' } },
      { action: 'job.save', details: { version: 1 } },
      { actor: 'JSCHED_ADMIN_TOKEN', action: 'token.create' },
      { actor: 'JSCHED_ADMIN_TOKEN', action: 'tenant.save' },
    ]);
    expect((await team.read('/audit?action=job.save')).items).toHaveLength(1);
  });

  it('that is bad names its field and the cure, and stores nothing', async () => {
    const api = await startScheduler();
    const declared = typedParameters({
      String: { S: '', T: '', U: '' },
      Boolean: { B: '' },
      Choice: { C: '<choices><string>a</string><string>b</string></choices>' },
    });
    await api.saveJob('job', freestyle('true', declared), { requires: { tools: { jdk: '17' } } });
    const many = Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`P${n}`, n]));
    const big = 'x'.repeat(100 * 1024);
    const cases: [object, number, string][] = [
      [{ job: undefined }, 400, 'job is required'],
      [{ job: 'nothing' }, 404, 'job names "nothing"'],
      [{ job: 'x'.repeat(256) }, 400, 'job is over the limit of 255 characters'],
      [{ prioirty: 1 }, 400, 'prioirty is not known here; the fields are job, '],
      [{ priority: 10 }, 400, 'priority must be at most 9'],
      [{ parameters: { s: 1 } }, 400, 'parameters.s is not declared; write it as "S"'],
      [{ parameters: { B: 'yes' } }, 400, 'parameters.B must be true or false'],
      [{ parameters: { C: 'c' } }, 400, 'parameters.C must be one of: a, b'],
      [{ parameters: { S: null } }, 400, 'parameters.S must be text, a number'],
      [{ parameters: { S: 'a\0b' } }, 400, 'parameters.S holds a NUL'],
      [{ parameters: many }, 400, 'parameters is over the limit of 200 parameters'],
      [{ parameters: { S: `${big}x` } }, 400, 'parameters.S is over the limit of 100 KB'],
      [{ parameters: { S: big, T: big, U: big } }, 400, 'parameters is over the limit of 256 KB'],
      [{ metadata: { a: '中'.repeat(1400) } }, 400, 'metadata is over the limit of 4 KB'],
      [{ metadata: { a: big.repeat(21) } }, 413, 'limit of 2 MB'],
      [{ requires: { labels: 'a & b' } }, 400, 'requires.labels has a stray &; write &&'],
      [{ requires: { labels: `${'('.repeat(33)}a${')'.repeat(33)}` } }, 400, 'limit of 32 levels'],
      [{ requires: { tools: { go: 1.2 } } }, 400, 'requires.tools.go must be text, such as "1.20"'],
      [{ requires: { tools: { go: 'newest' } } }, 400, 'requires.tools.go must be a prefix'],
      [{ requires: { tools: { JDK: '8' } } }, 400, `requires.tools.jdk can only narrow the job's "17"`],
      [{ callbackUrl: 'ftp://example.com' }, 400, 'callbackUrl must be a URL that begins with http'],
      [{ callbackUrl: 'http://127.0.0.2/' }, 400, 'JSCHED_CALLBACK_ALLOW'],
    ];
    for (const [fields, status, words] of cases) {
      const { body } = await api.post('/builds', { job: 'job', ...fields });
      expect(body).toMatchObject({ status, detail: expect.stringContaining(words) });
    }
    expect((await api.post('/builds', '{"job": ').type('json').expect(400)).body.detail).toContain('not valid JSON');
    expect((await api.post('/builds', 'job=job').expect(415)).body.detail).toContain('Content-Type: application/json');
    expect((await api.get('/builds?status=done').expect(400)).body.detail).toContain('must be one of: queued');
    expect((await api.get('/builds/abc').expect(400)).body.detail).toContain('id must be a whole number');
    expect((await api.read('/builds')).items).toEqual([]);
    expect(bodyOf(await api.post('/builds', '\uFEFF{"job": " JOB "}\r\n').type('json'), 202)).toMatchObject({
      job: 'job',
      number: 1,
    });
  });
});

describe('a secret', () => {
  it('reaches Jenkins, and no answer, log, webhook or table', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    const jenkins = await api.addController('one', { token: 'SECRET-of-jenkins' });
    const secret = `whsec_${'SECRET00'.repeat(4)}`;
    await api.put('/webhooks/all', { url: receiver.url, secret }).expect(200);
    const declared = typedParameters({ Password: { GIVEN: '', KEPT: '<defaultValue>SECRET-default</defaultValue>' } });
    await api.saveJob('job', freestyle('echo "$GIVEN $KEPT"', declared));
    await api.saveJob('script', pipeline("properties([parameters([password(name: 'KEY')])])\nnode { sh 'echo $KEY' }"));
    const build = await api.run('job', { parameters: { GIVEN: 'SECRET-given' } });
    const again = await api.ended(bodyOf(await api.post(`/builds/${build.id}/rebuild`), 202));
    const scripted = await api.run('script', { parameters: { KEY: 'SECRET-key' } });
    expect(jenkins.executions.map(({ parameters }) => parameters.GIVEN ?? parameters.KEY)).toEqual([
      'SECRET-given',
      'SECRET-given',
      'SECRET-key',
    ]);
    await until(() => receiver.messages.length === 6);

    const paths = [
      '/controllers',
      '/jobs',
      '/jobs/job',
      '/jobs/job/versions/1',
      '/builds',
      '/webhooks',
      '/deliveries/1',
      '/audit',
    ];
    const connection = await connectTo(api.environment.DATABASE_URL);
    const [tables] = await connection.query('SHOW TABLES');
    const stored = await Promise.all(
      (tables as object[]).map(
        async (row) => (await connection.query(`SELECT * FROM ${Object.values(row).join()}`))[0],
      ),
    );
    const logs = await Promise.all([build, again, scripted].map(api.log));
    const everything = JSON.stringify([
      await Promise.all(paths.map(api.read)),
      api.logs,
      receiver.messages,
      stored,
      logs,
    ]);
    expect(everything.match(/.{0,80}SECRET[-0].{0,20}/)).toBeNull();
    expect(everything).not.toContain(api.token);
    expect(logs[0]).toContain('\n************ **************\n');
  });
});

it.each([
  ['get', '/builds?limit=5000', undefined, 'limit must be at most'],
  ['get', '/builds?limit=0', undefined, 'limit must be at least 1'],
  ['get', '/builds?limit=1.5', undefined, 'limit must be a whole number'],
  ['get', '/builds?limit=x', undefined, 'limit must be a whole number'],
  ['get', '/builds?since=2030-01-01T00:00:00+08:00', undefined, '%2B'],
  ['post', '/builds/1/rebuild', { parameters: { A: 1 } }, 'submit a new build'],
])('refuses %s %s with the cure', async (method, path, body, words) => {
  const api = await startScheduler();
  expect((await api.send(method, path, body).expect(400)).body.detail).toContain(words);
});

it('brings no expired token back', async () => {
  const api = await startScheduler();
  const { id } = (await api.post('/tokens', { name: 'ci', role: 'viewer' })).body;
  await api.post(`/tokens/${id}/expire`).expect(200);
  await api.post(`/tokens/${id}/expire`, { expiresIn: '1d' }).expect(409);
  expect((await api.read('/tokens')).items).toMatchObject([{ state: 'expired' }]);
});
