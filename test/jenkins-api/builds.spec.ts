import { once } from 'node:events';
import { connect } from 'node:net';
import { Build } from '../../src/builds/lifecycle/build.entity';
import { ABOVE_ALL_IDS, RunQueries } from '../../src/interop/jenkins-api/run.queries';
import { Database } from '../../src/platform/database/database';
import { AT_ONCE, FOR_LONG, freestyle, parameters, pipeline, sleeper, typedParameters } from '../support/job-xml';
import { until } from '../support/until';
import { expectRefusal, Remote, setup } from './remote';

const NOWHERE = { requires: { labels: 'nowhere' } };
const ARCHIVES =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>**</artifacts></hudson.tasks.ArtifactArchiver></publishers>';

describe('a trigger', () => {
  it('takes values by query, form, multipart or json, and reads them as Jenkins does', async () => {
    const { api, remote } = await setup();
    const declared = typedParameters({
      String: { TEXT: '<defaultValue>usual</defaultValue>' },
      Boolean: { DRY: '' },
      Password: { KEY: '' },
      Choice: { ENV: '<choices><string>test</string><string>live</string></choices>' },
    });
    await api.saveJob('app', freestyle('true', declared));
    const [path, text] = ['/job/app/buildWithParameters', '构建 a+b&c="d"\n<e>'];
    const json = JSON.stringify({
      parameter: [
        { name: 'TEXT', value: text },
        { name: 'DRY', value: true },
      ],
    });
    await remote.post(path).query({ TEXT: text, DRY: 'TRUE', other: 1, delay: '0sec' }).expect(201);
    await remote.post(path).type('form').send({ TEXT: text, DRY: 'true' }).expect(201);
    await remote.post(`${path}?DRY=true`).field('TEXT', 'plain').expect(201);
    await remote.post('/job/app/build').type('form').send({ json }).expect(201);
    const item = await remote.trigger(`${path}?DRY=yes&KEY=hunter2`);
    expect((await api.read('/builds')).items.map((build) => [build.requestedBy, build.parameters]).reverse()).toEqual(
      [text, text, 'plain', text]
        .map((TEXT) => ['robot', { TEXT, DRY: true, ENV: 'test' }] as unknown)
        .concat([['robot', { TEXT: 'usual', DRY: false, ENV: 'test', KEY: '********' }]]),
    );
    expect(await remote.json(item)).toMatchObject({
      params: '\nTEXT=usual\nDRY=false\nKEY=****\nENV=test',
      stuck: true,
      why: expect.stringContaining('no controller'),
    });

    expectRefusal(await remote.post(`${path}?ENV=moon`), 400, 'one of: test, live');
    expectRefusal(await remote.post(`${path}?TEXT=a&TEXT=b`), 400, 'given twice');
    expectRefusal(await remote.post(`${path}?TEXT=%BA%C3`), 400, 'not UTF-8');
    expectRefusal(await remote.post(`${path}?delay=60sec`), 501, 'delay must be 0');
    expectRefusal(await remote.post(path).attach('TEXT', Buffer.from('x'), 'x.txt'), 400, 'is a file');
    const upload = JSON.stringify({ parameter: { name: 'TEXT', file: 'file0' } });
    expectRefusal(await remote.post('/job/app/build').field('json', upload), 400, 'gives TEXT no "value"');
    const fields = Object.fromEntries(Array.from({ length: 1002 }, (_, it) => [`F${it}`, '']));
    expectRefusal(await remote.post(path).type('form').send(fields), 400, 'limit of 1000 fields');
    expectRefusal(await remote.post(`${path}?TEXT=${'x'.repeat(17_000)}`), 431, 'limit of 16 KB');
    // curl sends a query as it was typed.
    const socket = connect(Number(new URL(api.url).port), '127.0.0.1');
    socket.write(`POST /jenkins${path}?TEXT=构建 HTTP/1.1\r\nHost: here\r\n\r\n`);
    expect(String((await once(socket, 'data'))[0])).toMatch(/^HTTP\/1.1 400 .*--data-urlencode/s);
    expectRefusal(await remote.post('/job/app/build'), 400, 'Use buildWithParameters');
    expectRefusal(await remote.send('head', path), 405, 'POST');
    expect((await remote.json('/queue', 'items[id]{3,}')).items).toMatchObject([{ id: 4 }, { id: 5 }]);
  });
});

describe('a build', () => {
  it('is a queue item until it starts, and permalinks pass over those that never did', async () => {
    const { api, remote } = await setup();
    await api.addController('one');
    await api.saveJob(
      'app',
      freestyle('sleep $T\nexit $CODE', `<concurrentBuild>true</concurrentBuild>${parameters('T', 'CODE')}`),
    );
    const ends = (CODE: number, T = 0) => ({ parameters: { T, CODE } });
    await api.cancel(await api.submit('app', NOWHERE));
    await api.run('app', ends(0));
    await api.run('app', ends(1));
    const stopped = await api.running(await api.submit('app', ends(0, 600)));
    expectRefusal(await remote.post(`/queue/cancelItem?id=${stopped.id}`), 409, 'is build 4');
    expect(await remote.json('/job/app', 'color')).toMatchObject({ color: 'red_anime' });
    await remote.post('/job/app/lastBuild/stop').expect('location', `${remote.base}/job/app/4/`);
    await api.ended(stopped);
    const [cancelled, waiting] = [await api.submit('app', NOWHERE), await api.submit('app', NOWHERE)];
    await remote.post(`/queue/cancelItem?id=${cancelled.id}`).expect(204);

    const at = (number: number) => ({ number, url: `${remote.base}/job/app/${number}/` });
    expect(await remote.json('/job/app')).toMatchObject({
      color: 'aborted',
      builds: [at(4), at(3), at(2)],
      firstBuild: at(2),
      lastBuild: at(4),
      lastCompletedBuild: at(4),
      lastSuccessfulBuild: at(2),
      lastFailedBuild: at(3),
      lastUnstableBuild: null,
      lastUnsuccessfulBuild: at(4),
      healthReport: [{ score: 50 }],
      inQueue: true,
      queueItem: { id: waiting.id },
      nextBuildNumber: 7,
    });
    expect((await remote.json('/job/app', 'allBuilds[result,builtOn]{1,3}')).allBuilds).toMatchObject([
      { result: 'FAILURE', builtOn: 'one' },
      { result: 'SUCCESS' },
    ]);
    expect(await remote.json(`/queue/item/${cancelled.id}`)).toMatchObject({ cancelled: true, executable: null });
    expectRefusal(await remote.get('/job/app/5/api/json'), 404, 'cancelled in the queue');
    expectRefusal(await remote.get('/job/app/6/consoleText'), 404, `queue item ${waiting.id}`);

    // Finding runs doesn't read through the builds that never started.
    const database = api.app.get(Database);
    const [row] = await database.entities(Build, 'SELECT * FROM builds WHERE id = ?', [cancelled.id]);
    const copies = Array.from({ length: 2000 }, (_, it) => ({
      ...row,
      id: null,
      number: 7 + it,
      requestKey: String(it),
    }));
    await database.insertMany(Build, copies);
    await database.rows('ANALYZE TABLE builds');
    await database.transaction(async (tx) => {
      const runs = new RunQueries(tx as unknown as Database);
      const reads = async () =>
        (await tx.rows<{ Value: string }>("SHOW SESSION STATUS LIKE 'Handler_read%'")).reduce(
          (sum, { Value }) => sum + Number(Value),
          0,
        );
      const before = await reads();
      const [latest] = await runs.latest([row.jobId]);
      expect(latest.runs.map(({ number }) => number)).toEqual([4, 3, 2]);
      expect(await runs.before(row.jobId, ABOVE_ALL_IDS, 0, 2)).toMatchObject([{ number: 4 }, { number: 3 }]);
      expect(await runs.after(row.jobId, stopped.id)).toBeUndefined();
      expect((await reads()) - before).toBeLessThan(500);
    });
  });

  it('keeps its number and stays building while it waits to be rerun, and its log reads on', async () => {
    const { api, remote } = await setup();
    const doomed = await api.addController('doomed');
    await api.saveJob('app', pipeline('node { sh "echo 好; sleep ${params.T}" }', parameters('T')));
    const build = await api.running(await api.submit('app', FOR_LONG));
    await api.submit('app', { ...AT_ONCE, ...NOWHERE });
    const read = (start: number) => remote.get(`/job/app/1/logText/progressiveText?start=${start}`).expect(200);
    const first = await until(async () => read(0).then((answer) => answer.text.includes('\n好') && answer));
    await doomed.crash();
    await api.reaches(build, { status: 'queued' });
    expect(await remote.json('/job/app/lastBuild')).toMatchObject({
      number: 1,
      building: true,
      result: null,
      nextBuild: null,
    });
    expect(await remote.json(`/queue/item/${build.id}`)).toMatchObject({ executable: { number: 1 } });
    expect((await remote.json('/queue')).items).toMatchObject([{ id: build.id + 1 }]);
    expect((await read(0)).headers['x-more-data']).toBe('true');

    await api.addController('spare', { speed: 1000 });
    await remote.reaches('/job/app/1', { building: false, result: 'SUCCESS' });
    const rest = await read(Number(first.headers['x-text-size']));
    expect(rest.headers['x-more-data']).toBeUndefined();
    expect(first.text + rest.text).toBe(`Started by user JSCHED_ADMIN_TOKEN\n${await api.log(build)}`);

    await api.run('app', AT_ONCE);
    expect(
      await remote.json('/job/app/3', 'previousBuild[number,nextBuild[number,previousBuild[number]]]'),
    ).toMatchObject({
      previousBuild: { number: 1, nextBuild: { number: 3, previousBuild: { number: 1 } } },
    });
  });

  it('that expired is a build with a result, and says why', async () => {
    const { api, remote } = await setup();
    await api.saveJob('app', sleeper(), { waitTimeout: 1 });
    const item = await remote.trigger('/job/app/buildWithParameters');
    await remote.reaches(item, { cancelled: false, executable: { number: 1 } });
    expect(await remote.json('/job/app/1')).toMatchObject({
      result: 'NOT_BUILT',
      duration: 0,
      description: expect.stringContaining('expired'),
    });
    const text = await remote.text('/job/app/1/consoleText');
    expect(text).toMatch(/^Started by user robot\n.*"expired".*\nFinished: NOT_BUILT\n$/s);
    expect(await remote.text('/job/app/1/consoleFull')).toBe(text);
    expect(await remote.text('/job/app/1/logText/progressiveText?start=30')).toBe(text.slice(30));
  });

  it('lists its artifacts though its controller is unavailable', async () => {
    const { api, remote } = await setup();
    const jenkins = await api.addController('one');
    await api.saveJob('app', freestyle('mkdir out\necho made > "out/构建 100%.txt"', ARCHIVES));
    await api.run('app');
    const download = await remote
      .get(`/job/app/lastSuccessfulBuild/artifact/out/${encodeURIComponent('构建 100%.txt')}`)
      .expect(200);
    expect(download.body.toString()).toBe('made\n');
    const buildUrl = new Remote(`${api.url}/builds/1/`, api.token);
    expect(await buildUrl.json('')).toMatchObject({ number: 1, url: `${remote.base}/job/app/1/` });
    expect(await buildUrl.text('consoleText')).toContain('Finished: SUCCESS');
    await remote.get('/job/app/1/artifact/none').expect(404);
    expectRefusal(await remote.get('/job/app/1/artifact/*zip*/archive.zip'), 501, 'one by one');
    await jenkins.crash();
    expect((await remote.json('/job/app/1')).artifacts).toMatchObject([
      { relativePath: 'out/构建 100%.txt', fileName: '构建 100%.txt' },
    ]);
  });
});
