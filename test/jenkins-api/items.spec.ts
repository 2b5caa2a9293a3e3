import { CONCURRENT, freestyle, typedParameters } from '../support/job-xml';
import { expectRefusal, FOLDER, remoteOf, setup } from './remote';

const PLAIN = freestyle('echo hello');
const SECRET = freestyle(
  'true',
  typedParameters({
    String: { REPO: '<defaultValue>https://bob:hunter2@example.com/</defaultValue>' },
    Password: { KEY: '<defaultValue>hunter2</defaultValue>' },
  }),
);
const names = ({ jobs }) => jobs.map(({ name, jobs: inner }) => (inner ? { [name]: names({ jobs: inner }) } : name));
const TREE = 'jobs[name,jobs[name,jobs[name]]]';

describe('a job', () => {
  it('is one job in both APIs, and keeps its policy and its secrets when its file is read and posted', async () => {
    const { api, remote } = await setup();
    await api.saveJob('Team/构建 a', SECRET, { onLoss: 'never', requires: { labels: 'arm' } });
    const path = `/job/team/job/${encodeURIComponent('构建 A')}`;
    expect(await remote.json(path)).toMatchObject({ fullName: 'Team/构建 a', color: 'notbuilt', lastBuild: null });

    await api.submit('team/构建 a');
    const shown = [await remote.json(path), await remote.json('/queue'), await api.read('/jobs')].map((it) =>
      JSON.stringify(it),
    );
    expect(shown.map((text) => /bob:(.*?)@/.exec(text)[1])).toEqual(Array(3).fill('********'));

    await remote.post(`${path}/disable`).expect(302);
    const xml = await remote.text(`${path}/config.xml`);
    expect(xml).toMatch(/\*{8}.*<disabled>true/s);
    const edited = `\uFEFF${xml.replace('true</command>', 'echo 好</command>').replace(/<disabled>.*<\/disabled>/, '')}\r\n`;
    await remote.postXml(`${path}/config.xml`, edited).expect(200);
    const ours = `/jobs/${encodeURIComponent('team/构建 a')}`;
    expect(await api.read(ours)).toMatchObject({
      version: 2,
      disabled: false,
      onLoss: 'never',
      requires: { labels: 'arm' },
      configXml: expect.stringContaining('echo 好'),
    });

    await remote
      .post('/job/team/createItem')
      .type('form')
      .send({ name: 'copy', mode: 'copy', from: '构建 a' })
      .expect(302);
    expect(await api.read('/jobs/team%2Fcopy')).toMatchObject({
      name: 'Team/copy',
      onLoss: 'never',
      requires: { labels: 'arm' },
    });
    const audit = (await api.read('/audit?limit=3')).items;
    expect(audit).toMatchObject([
      { action: 'job.save', target: 'Team/copy', details: { from: 'Team/构建 a' } },
      { action: 'job.save', target: 'Team/构建 a', details: { version: 2 } },
      { action: 'job.disable', target: 'Team/构建 a' },
    ]);
  });

  it('is refused with the cause, and nothing is made', async () => {
    const { api, remote } = await setup();
    await remote.postXml('/createItem?name=app', PLAIN).expect(200);
    await (await api.as('other', 'admin')).saveJob('theirs', PLAIN);
    const library = FOLDER.replace(
      '/>',
      '><properties><x.Libraries>ours</x.Libraries></properties></com.cloudbees.hudson.plugins.folder.Folder>',
    );
    for (const [path, xml, status, words] of [
      ['/createItem?name=APP', PLAIN, 400, 'is taken by "app"'],
      ['/createItem?name=theirs', PLAIN, 400, 'another tenant'],
      ['/createItem?name=a%2Fb', PLAIN, 400, 'holds "/"'],
      ['/createItem?name=a%3F', PLAIN, 400, 'Jenkins forbids'],
      ['/createItem', PLAIN, 400, 'name is required'],
      ['/createItem?name=b', '<project>', 400, 'not well-formed'],
      ['/createItem?name=b', library, 400, 'would reach no job'],
      ['/createItem?name=b', `<project>${' '.repeat(2 ** 20)}</project>`, 400, 'limit of 1 MB'],
      ['/createItem?name=b&mode=copy&from=theirs', '', 400, 'names no job'],
      ['/job/%E6%97%A0/createItem?name=b', PLAIN, 404, '"%e6%97%a0"'],
      ['/job/app/createItem?name=b', PLAIN, 404, 'that is a job'],
      ['/job/app/config.xml', FOLDER, 409, 'into a folder'],
      ['/job/theirs/config.xml', PLAIN, 404, 'no job or folder'],
    ] as const)
      expectRefusal(await remote.postXml(path, xml), status, words);
    const gbk = Buffer.from('<project><description>\xba\xc3</description></project>', 'latin1');
    expectRefusal(await remote.post('/createItem?name=b').type('text/xml').send(gbk), 400, 'not UTF-8');
    expect(names(await remote.json('', TREE))).toEqual(['app']);

    await remote.post('/createItem?name=b').type('text/xml; charset=GBK').send(gbk).expect(200);
    expect(await remote.json('/job/b', 'description')).toMatchObject({ description: '好' });
    const twice = await Promise.all(
      [1, 2, 3].map((it) => remote.postXml('/createItem?name=c', freestyle(`echo ${it}`))),
    );
    expect(twice.filter(({ status }) => status === 200)).toHaveLength(1);
  });
});

describe('a folder', () => {
  it('is listed with ranges, and copied, renamed and deleted with all that it holds', async () => {
    const { api, remote } = await setup();
    await api.addController('one');
    const downstream =
      '<publishers><hudson.tasks.BuildTrigger><childProjects>b</childProjects></hudson.tasks.BuildTrigger></publishers>';
    await api.saveJob('team/a', freestyle('true', downstream));
    await api.saveJob('team/b', freestyle('sleep 600', CONCURRENT));
    await api.saveJob('team-x', PLAIN);
    await remote.postXml('/job/team/createItem?name=empty', FOLDER).expect(200);
    expect(names(await remote.json('/job/team', 'jobs[name,jobs]{1,}'))).toEqual(['b', { empty: [] }]);

    await remote.post('/createItem?name=twin&mode=copy&from=team').expect(302);
    await remote.post('/job/team/doRename?newName=crew').expect('location', `${remote.base}/job/crew/`);
    const held = ['a', 'b', { empty: [] }];
    expect(names(await remote.json('', TREE))).toEqual([{ crew: held }, 'team-x', { twin: held }]);

    // The link between the two has moved with them.
    expect(await remote.json('/job/crew/job/a')).toMatchObject({
      downstreamProjects: [{ name: 'b' }],
      upstreamProjects: [],
    });
    await api.run('crew/a');
    const { queueId } = await remote.reaches('/job/crew/job/b/lastBuild', { building: true });
    await remote.post('/job/crew/doDelete').expect(302);
    await api.reaches({ id: queueId }, { status: 'aborted' });
    await remote.send('delete', '/job/twin/job/empty/').expect(204);
    expect(names(await remote.json('', TREE))).toEqual(['team-x', { twin: ['a', 'b'] }]);
  });

  it("outlives its last job, is no other tenant's, and is renamed wholly or not at all", async () => {
    const { api, remote } = await setup();
    const other = await api.as('other', 'admin');
    for (const name of ['team/a', 'team/b', 'lone/a']) await api.saveJob(name, PLAIN);
    await other.saveJob('crew/b', PLAIN);
    expectRefusal(await remote.post('/job/team/doRename?newName=crew'), 400, 'another tenant');
    await remote.post('/job/lone/job/a/doDelete').expect('location', `${remote.base}/job/lone/`);
    await remote.get('/job/lone/').expect(200);
    expect(names(await remote.json('', TREE))).toEqual([{ lone: [] }, { team: ['a', 'b'] }]);
    expect(names(await remoteOf(other).json('', TREE))).toEqual([{ crew: ['b'] }]);
    expectRefusal(await remote.post('/job/team/disable'), 501, 'Disable its jobs');
  });
});
