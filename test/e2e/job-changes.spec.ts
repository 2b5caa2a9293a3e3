import { remoteOf } from '../jenkins-api/remote';
import { bodyOf } from '../support/api';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

const withDefault = (kind: string, value: string) =>
  freestyle('echo "=$KEY"', typedParameters({ [kind]: { KEY: `<defaultValue>${value}</defaultValue>` } }));

describe("a job's onLoss", () => {
  it('is never for one that is made through /jenkins, which then does not deploy twice', async () => {
    const api = await startScheduler();
    const first = await api.addController('one');
    await remoteOf(api).postXml('/createItem?name=deploy', freestyle('sleep 600')).expect(200);
    const build = await api.running(await api.submit('deploy'));
    await first.crash();
    await first.boot();
    expect(await api.ended(build)).toMatchObject({ status: 'lost', attempts: [{ status: 'lost' }] });
  });

  it("follows the tenant's choice for a new job, and is not lost by a save that leaves it out", async () => {
    const api = await startScheduler();
    const made = async (tenant: string, onLoss: string | null) => {
      const admin = await api.as(tenant, 'admin', { onLoss });
      await remoteOf(admin).postXml(`/createItem?name=${tenant}-remote`, freestyle('true')).expect(200);
      await admin.saveJob(`${tenant}-saved`, freestyle('true'));
      bodyOf(
        await admin.put(`/imports/${tenant}-taken`, {
          configXml: freestyle('true'),
          source: 'https://old.example.com',
        }),
      );
      return (await admin.read('/jobs')).items.map((job) => job.onLoss);
    };
    expect(await made('plain', null)).toEqual(['never', 'rerun', 'never']);
    expect(await made('careful', 'never')).toEqual(['never', 'never', 'never']);
    expect(await made('bold', 'rerun')).toEqual(['rerun', 'rerun', 'rerun']);

    await api.saveJob('job', freestyle('true'), { onLoss: 'never' });
    expect(await api.saveJob('job', freestyle('false'))).toMatchObject({ onLoss: 'never' });
    expect(await api.saveJob('job', freestyle('false'), { onLoss: null })).toMatchObject({ onLoss: 'rerun' });
  });
});

describe('a stale save of a job', () => {
  it.each([
    ['a new version', (api) => api.saveJob('job', freestyle('true'), { slots: 2 })],
    ['disabling', (api) => api.post('/jobs/job/disable').expect(200)],
    ['switching its triggers off', (api) => api.put('/jobs/job/triggers', { on: false }).expect(200)],
  ])('is refused after %s', async (_, change) => {
    const api = await startScheduler();
    const { etag } = await api.saveJob('job', freestyle('true'));
    await change(api);
    const changed = await api.read('/jobs/job');
    const save = () => api.put('/jobs/job', { configXml: freestyle('false'), disabled: false, triggers: true });
    expect((await save().set('if-match', `"${etag}"`).expect(412)).body.code).toBe('stale');
    await api.post('/jobs/job/rollback', { version: 1 }).set('if-match', etag).expect(412);
    await save().set('if-none-match', '*').expect(412);
    expect(await api.read('/jobs/job')).toEqual(changed);
    await save().set('if-match', changed.etag).expect(200);
  });

  it('lets one of several through that read the same job', async () => {
    const api = await startScheduler();
    const { etag } = await api.saveJob('job', freestyle('true'));
    const saves = [1, 2, 3, 4].map((n) =>
      api.put('/jobs/job', { configXml: freestyle(`exit ${n}`) }).set('if-match', etag),
    );
    expect((await Promise.all(saves)).map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 412, 412, 412]);
  });
});

describe('going back to a version', () => {
  it('names a password and a setting that change, and shows no secret', async () => {
    const api = await startScheduler();
    await api.saveJob('job', withDefault('Password', 'hush-old'));
    await api.saveJob('job', withDefault('Password', 'hush-new'), { onLoss: 'never' });
    const changes = ['onLoss: "never" → "rerun"', 'the default of the password KEY'];
    const diff = await api.read('/jobs/job/diff?from=2&to=1');
    expect(diff).toMatchObject({ changes, diff: expect.stringMatching(/^\+.*\*{8} \(another value\)/m) });
    const plan = bodyOf(await api.post('/jobs/job/plan', { configXml: withDefault('Password', 'hush-old') }));
    expect(plan.changes).toMatchObject([{ field: 'configXml', after: expect.stringContaining('(another value)') }]);
    const back = bodyOf(await api.post('/jobs/job/rollback', { version: 1 }));
    expect(back).toMatchObject({ version: 3, onLoss: 'rerun', changes });
    expect(JSON.stringify([diff, plan, back])).not.toContain('hush');
    expect(await api.read('/jobs/job/diff?from=1&to=3')).toMatchObject({ changes: [], diff: '' });
  });
});

describe('the default of a name in secretParameters', () => {
  it.each([
    ['config.xml', withDefault('String', 'hush-22')],
    [
      'an inline script',
      pipeline(`properties([parameters([string(name: 'KEY', defaultValue: 'hush-22')])])\necho "=\${params.KEY}"`),
    ],
  ])('is hidden like a password, and kept by a save: %s', async (_, xml) => {
    const api = await startScheduler();
    await api.addController('one');
    await api.saveJob('job', xml);
    const policy = { secretParameters: ['KEY'] };
    const saved = await api.saveJob('job', xml, policy);
    expect(await api.saveJob('job', saved.configXml, policy)).toMatchObject({ version: 2 });
    const build = await api.run('job');
    const shown = [saved, build, await api.read('/jobs/job/versions/1'), await api.read('/jobs/job/diff')];
    expect(JSON.stringify([shown, await remoteOf(api).text('/job/job/config.xml')])).not.toContain('hush');
    expect(await api.log(build)).toContain('\n=*******\n');
  });
});
