import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileName } from '../../src/builds/files/file-name';
import { DEFAULT_PLUGINS } from '../../src/devtools/simulator';
import { Database } from '../../src/platform/database/database';
import { Cli } from '../cli/jsched';
import { expectRefusal, remoteOf } from '../jenkins-api/remote';
import { scmPipeline, simulatedRepositories } from '../stories/repositories';
import { type Api, bodyOf } from '../support/api';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { runLoop } from '../support/loops';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

const MB = 1024 * 1024;
const NAME = '报告 "v2" $HOME.bin';
/** More than one chunk, and not text. */
const BYTES = Buffer.concat([Buffer.from('\r\n--\0'), randomBytes(MB + 1000)]);
const DECLARED = typedParameters({ File: { ZIP: '' }, String: { NOTE: '' } });
const ARCHIVES =
  '<publishers><hudson.tasks.ArtifactArchiver><artifacts>ZIP</artifacts></hudson.tasks.ArtifactArchiver></publishers>';

const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest('hex');
const send = (api: Api, name: string, bytes: Buffer | string) =>
  api.post('/uploads').query({ name }).type('application/octet-stream').send(Buffer.from(bytes));
const upload = async (api: Api, name: string, bytes: Buffer | string) => bodyOf(await send(api, name, bytes), 201).id;
const digestAt = async (api: Api, path: string) => sha256((await api.get(path).responseType('blob').expect(200)).body);
const sql = (api, statement: string) => api.app.get(Database).rows(statement);

test.each([
  ['../../etc/passwd', 'passwd'],
  ['C:\\Users\\me\\a b.txt ', 'a b.txt'],
  [NAME, NAME],
  ['out/', undefined],
  ['..', undefined],
  ['a\r\nb', undefined],
])('the file name %j is kept as %j', (given, kept) => expect(fileName.safeParse(given).data).toBe(kept));

it("reaches a rerun under another leader and a rebuild unchanged, and is its tenant's alone", async () => {
  const first = await startScheduler();
  const doomed = await first.addController('doomed');
  await first.saveJob('job', freestyle('echo "got $ZIP, $NOTE"; sleep 600', DECLARED + ARCHIVES));
  const submit = async (api: Api, bytes: Buffer | string) => {
    const body = { job: 'job', parameters: { NOTE: '说明' }, files: { ZIP: await upload(api, `../${NAME}`, bytes) } };
    return api.post('/builds', body).set('idempotency-key', 'k');
  };
  const build = await first.running(bodyOf(await submit(first, BYTES), 202));
  expect(build.files).toEqual({
    ZIP: { id: expect.any(String), name: NAME, size: BYTES.length, sha256: sha256(BYTES) },
  });
  expect((await submit(first, BYTES)).body.id).toBe(build.id);
  expect((await submit(first, 'other')).body.code).toBe('idempotency_key_reused');

  await first.stop();
  const api = await startScheduler(first.environment);
  await api.addController('quick', { speed: 100_000 });
  await doomed.crash();
  const rebuild = bodyOf(await api.post(`/builds/${build.id}/rebuild`), 202);
  for (const each of [build, rebuild]) {
    expect(await api.ended(each)).toMatchObject({ status: 'succeeded', files: build.files });
    expect(await api.log(each)).toContain(`\ngot ${NAME}, 说明\n`);
    expect(await digestAt(api, `/builds/${each.id}/artifacts/ZIP`)).toBe(sha256(BYTES));
  }
  expect(await digestAt(api, `/builds/${build.id}/files/ZIP`)).toBe(sha256(BYTES));

  const other = await api.as('other', 'admin');
  await other.saveJob('theirs', freestyle('true', DECLARED));
  await other.get(`/builds/${build.id}/files/ZIP`).expect(404);
  const ZIP = build.files.ZIP.id;
  for (const [caller, body, detail] of [
    [other, { job: 'theirs', files: { ZIP } }, 'files.ZIP names no upload'],
    [api, { job: 'job', files: { zip: ZIP } }, 'write it as "ZIP"'],
    [api, { job: 'job', files: { NOTE: ZIP } }, 'the parameter takes a value'],
    [api, { job: 'job', parameters: { ZIP } }, 'send a file for it'],
  ] as const)
    expect((await caller.post('/builds', body)).body.detail).toContain(detail);
});

it('is declared by a script, and never dropped or damaged in silence', async () => {
  const [api, { options, newRepository }] = [await startScheduler(), simulatedRepositories()];
  const jenkins = await api.addController('one', { ...options, plugins: [...DEFAULT_PLUGINS, 'file-parameters'] });
  const script = 'properties([parameters([base64File(\'SMALL\')])])\necho "got ${params.SMALL} ${env.SMALL_FILENAME}"';
  const { url, push } = await newRepository();
  push({ Jenkinsfile: script });
  expect(await api.saveJob('inline', pipeline(script))).toMatchObject({
    fileParameters: ['SMALL'],
    plugins: expect.arrayContaining(['file-parameters']),
  });
  await api.saveJob('scm', scmPipeline(url));
  const SMALL = await upload(api, 'a.txt', 'hello');
  for (const job of ['inline', 'scm'])
    expect(await api.log(await api.run(job, { files: { SMALL } }))).toContain('got aGVsbG8= a.txt');

  const ran = jenkins.executions.length;
  const failed = (words: string) => ({ status: 'error', reason: expect.stringContaining(words) });
  expect(await api.run('inline', { files: { OTHER: SMALL } })).toMatchObject(failed('not known to declare'));
  expect((await sql(api, 'SELECT bytes FROM upload_chunks')).map(({ bytes }) => bytes.includes('hello'))).toEqual([
    false,
  ]);
  await sql(api, "UPDATE upload_chunks SET bytes = 'jello'");
  expect(await api.run('inline', { files: { SMALL } })).toMatchObject(failed('"a.txt" is missing from the database'));
  expect(jenkins.executions).toHaveLength(ran);
  await upload(api, 'a.txt', 'hello');
  expect(await api.run('inline', { files: { SMALL } })).toMatchObject({ status: 'succeeded' });
});

it('keeps its job on one controller where no hook would remove it from a workspace', async () => {
  const api = await startScheduler();
  const add = (name: string) => api.addController(name, { failingHookParts: { files: 'no' } });
  await add('one');
  await api.saveJob('job', freestyle('true', DECLARED));
  await api.run('job', { files: { ZIP: await upload(api, 'a', 'a') } });
  await api.post('/controllers/one/drain', {}).expect(200);
  await add('two');
  const build = await api.submit('job');
  await until(async () => JSON.stringify(await api.why(build)).includes('It has a file parameter, so it runs on one'));
});

it("comes in Jenkins' forms, from a sender who is known by then", async () => {
  const api = await startScheduler();
  await api.saveJob('job', freestyle('true', `${DECLARED}<authToken>word</authToken>`));
  const [remote, anonymous, path] = [remoteOf(api), remoteOf({ url: api.url }), '/job/job/buildWithParameters'];
  const file = [BYTES, { filepath: 'out/报告 2.bin' }] as const;
  const form = JSON.stringify({
    parameter: [
      { name: 'ZIP', file: 'file0' },
      { name: 'NOTE', value: '说明' },
    ],
  });
  for (const _ of ['first', 'repeat'])
    await remote
      .post(path)
      .set('idempotency-key', 'k')
      .attach('ZIP', ...file)
      .field('NOTE', '说明')
      .expect(201);
  await remote
    .post('/job/job/build')
    .attach('file0', ...file)
    .field('json', form)
    .expect(201);
  await anonymous
    .post(path)
    .field({ token: 'word', NOTE: '说明' })
    .attach('UNDECLARED', ...file)
    .attach('ZIP', ...file)
    .expect(201);
  const expected = { parameters: { NOTE: '说明' }, files: { ZIP: { name: '报告 2.bin', sha256: sha256(BYTES) } } };
  expect((await api.read('/builds')).items).toMatchObject([expected, expected, expected]);
  const { property } = await remote.json('/job/job', 'property[parameterDefinitions[name,type]]');
  expect(property[0].parameterDefinitions[0]).toMatchObject({ name: 'ZIP', type: 'FileParameterDefinition' });

  const stored = await sql(api, 'SELECT id FROM uploads');
  expectRefusal(
    await anonymous
      .post(path)
      .attach('ZIP', ...file)
      .field('token', 'word'),
    403,
    'before the first file',
  );
  expectRefusal(await remote.post(path).field('ZIP', 'app.zip'), 400, 'send a file for it');
  expect(await sql(api, 'SELECT id FROM uploads')).toEqual(stored);
  const cutShort = '--b\r\nContent-Disposition: form-data; name="ZIP"; filename="a"\r\n\r\nhalf';
  expectRefusal(await remote.post(path).type('multipart/form-data; boundary=b').send(cutShort), 400, 'is not the form');
});

it("is refused before the end of a body that is over the limit, and past the tenant's quota", async () => {
  const api = await startScheduler({ JSCHED_FILE_LIMIT_BYTES: '2048' });
  await api.saveJob('job', freestyle('true', typedParameters({ File: { A: '', B: '' } })));
  const part = '--b\r\nContent-Disposition: form-data; name="A"; filename="a"\r\n\r\n';
  for (const [path, type] of [
    ['/api/v1/uploads?name=a', 'application/octet-stream'],
    ['/jenkins/job/job/buildWithParameters', 'multipart/form-data; boundary=b'],
  ])
    for (const [length, sent] of [
      [{ 'content-length': 1000 * MB }, 100],
      [{}, 3000],
    ] as const) {
      const headers = { authorization: `Bearer ${api.token}`, 'content-type': type, ...length };
      const unfinished = request(api.url + path, { method: 'POST', headers }).on('error', () => undefined);
      unfinished.write(part + 'x'.repeat(sent));
      const [response] = await once(unfinished, 'response');
      expect(await json(response)).toMatchObject({ status: 413, detail: expect.stringContaining('2 KB in all') });
      unfinished.destroy();
    }
  const id = await upload(api, 'a', 'x'.repeat(2048));
  await api.post('/builds', { job: 'job', files: { A: id, B: id } }).expect(413);

  // Neither a refused upload nor a repeated one takes room, and one that a build has no longer counts.
  const full = 'x'.repeat(2048);
  for (const name of 'aabcdefgh') await upload(api, name, full);
  expect((await send(api, 'i', 'x')).body).toMatchObject({ status: 413, detail: expect.stringContaining('16 KB') });
  expect(await sql(api, 'SELECT start FROM upload_chunks')).toHaveLength(8);
  await upload(await api.as('other', 'admin'), 'i', full);
  await api.submit('job', { files: { A: id } });
  await upload(api, 'i', full);
});

it('goes with its last build, or after a day without one', async () => {
  const api = await startScheduler({ JSCHED_KEEP_BUILDS_DAYS: '10' });
  await api.saveJob('job', freestyle('true', DECLARED));
  const files = { ZIP: await upload(api, 'used', 'a') };
  await upload(api, 'unused', 'b');
  const builds = [];
  for (const _ of [1, 2]) builds.push(await api.cancel(await api.submit('job', { files })));
  const keptAfter = async (statement: string) => {
    await sql(api, statement);
    await runLoop(api, 'deleting old records');
    const rows = await sql(api, 'SELECT name FROM upload_chunks LEFT JOIN uploads USING (chunksKey) ORDER BY name');
    return rows.map(({ name }) => name);
  };
  const aged = ({ id }) =>
    `UPDATE builds SET counted = TRUE, finishedAt = finishedAt - INTERVAL 11 DAY WHERE id = ${id}`;
  expect(await keptAfter('UPDATE uploads SET expiresAt = expiresAt - INTERVAL 23 HOUR')).toEqual(['unused', 'used']);
  expect(await keptAfter('UPDATE uploads SET expiresAt = expiresAt - INTERVAL 2 HOUR')).toEqual(['used']);
  expect(await keptAfter(aged(builds[0]))).toEqual(['used']);
  expect(await keptAfter(aged(builds[1]))).toEqual([]);
  expect(await sql(api, 'SELECT id FROM uploads UNION ALL SELECT uploadId FROM upload_uses')).toEqual([]);
});

it('is sent and fetched by the command line', async () => {
  const api = await startScheduler({ JSCHED_FILE_LIMIT_BYTES: String(2 * MB) });
  await api.saveJob('job', freestyle('true', DECLARED));
  const cli = await Cli.of(api);
  await cli.write({ [`in/${NAME}`]: BYTES, large: Buffer.alloc(20 * MB) });
  const { id } = await cli.json('build job --file', `ZIP=in/${NAME}`);
  expect(await cli.text(`builds get ${id}`)).toContain(`ZIP=${NAME} (1 MB)`);
  await cli.text(`builds file ${id} ZIP --to out`);
  expect(sha256(await readFile(join(cli.folder, 'out', NAME)))).toBe(sha256(BYTES));
  await cli.expectFailure('build job -F ZIP=large', 2, "large was not uploaded. A build's files may have 2 MB");
  await cli.expectFailure('build job -F ZIP=in', 2, 'in is a folder');
});
