import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { DEFAULT_PLUGINS } from '../../src/devtools/simulator/config/plugins';
import { RESOURCES_FILE } from '../../src/interop/import/command-line/import-resources';
import { zoneNamed } from '../../src/interop/import/command-line/source-time-zone';
import { bodyOf } from '../support/api';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { properties, throttle } from '../support/order-xml';
import { startScheduler } from '../support/scheduler';
import { FOLDER, PLAIN, setup, timer } from './setup';

const codesOf = ({ findings }) => findings.map(({ level, code }) => `${level} ${code}`);
const password = (value: string) => typedParameters({ Password: { KEY: `<defaultValue>${value}</defaultValue>` } });

describe('jsched import', () => {
  it('reads a live Jenkins, changes nothing there, and can be run again', async () => {
    const { api, jenkins, source, cli, job, report } = await setup({
      团队: FOLDER,
      '团队/inner': FOLDER,
      '团队/inner/app one': freestyle(
        'make',
        `${timer('H 3 * * *')}<assignedNode>linux</assignedNode><jdk>JDK 17</jdk>`,
      ),
      '团队/flow': pipeline("node('linux') { lock('db') { build 'other' } }"),
      '团队/unsafe': pipeline('echo 1').replace('>true<', '>false<'),
      other: PLAIN,
    });
    const capabilities = { labels: ['linux'], tools: { jdk: ['17'] } };
    await api.addController('one', { capabilities, installations: [{ kind: 'jdk', name: 'JDK 17' }] });
    await source.build('other');
    const methods = new Set();
    jenkins.onRequest = ({ method, body }) => methods.add(body.includes('Scheduler%3A+time-zone') ? 'zone' : method);

    const dry = await cli.run('import --dry-run');
    expect([dry.code, dry.stderr, (await api.read('/jobs')).items]).toEqual([11, '', []]);
    expect(dry.stdout).toMatch(/^团队\/inner\/app one +freestyle +ready +new +1 +1 +linux, jdk=17$/m);
    expect(dry.stdout).toContain('团队/unsafe\n  Refused: It has a script outside the sandbox');
    expect(dry.stdout).toContain('4 jobs: 3 ready, 1 refused. This was a dry run');

    const first = await report('import 团队 OTHER --exclude */unsafe');
    expect(first).toMatchObject({
      code: 0,
      other: { action: 'create' },
      '团队/flow': { requires: { labels: 'linux' } },
    });
    expect(codesOf(first['团队/flow'])).toEqual(['note locks']);
    expect(await job('团队/inner/app one')).toMatchObject({
      onLoss: 'never',
      triggers: false,
      requires: { tools: { jdk: '17' } },
    });
    expect(await api.log(await api.run('other'))).toContain('=2\n');
    expect(await report('import other')).toMatchObject({ other: { action: 'none', nextBuildNumber: 3 } });
    expect([...methods]).toEqual(['GET', 'zone']);
  });

  it("brings a home's lockable resources, and keeps those that differ here", async () => {
    const { api, cli } = await setup({});
    const property = '<properties><p><name>PORT</name><value>1</value></p></properties>';
    const resources = [
      `<name>new</name><labelsAsList><string>a</string><string>b</string></labelsAsList>${property}`,
      '<name>old</name><labels>a c</labels><reservedBy>ana</reservedBy>',
      '<name>passing</name><ephemeral>true</ephemeral>',
      '<name>here</name><labels>a</labels>',
    ].map((fields) => `<r>${fields}</r>`);
    await cli.write({
      'home/jobs/app/config.xml': PLAIN,
      [`home/${RESOURCES_FILE}`]: `<m><resources>${resources.join('')}</resources></m>`,
    });
    await api.put('/resources/here', { labels: ['mine'] }).expect(200);
    expect(await cli.text('import --from home')).toContain('3 lockable resources: 2 new, 1 kept as it is here.');
    expect((await api.read('/resources')).items).toMatchObject([
      { name: 'here', labels: ['mine'] },
      { name: 'new', labels: ['a', 'b'], properties: { PORT: '1' }, reservedBy: null },
      { name: 'old', labels: ['a', 'c'], reservedBy: 'ana' },
    ]);
  });

  it('reads a copy of a home, however its files were saved, and goes on past odd jobs', async () => {
    const { cli, job, report } = await setup({});
    await cli.write({
      'home/jobs/team/config.xml': `\uFEFF${FOLDER.replace('/>', '><properties><x.FolderLibraries>lib</x.FolderLibraries></properties></com.cloudbees.hudson.plugins.folder.Folder>')}`,
      'home/jobs/team/jobs/cafe\u0301/config.xml': `\uFEFF<?xml version='1.1' encoding='UTF-8'?>\r\n${freestyle('a\r\nb', password('{AQAAABAAAAAQx=}'))}`,
      'home/jobs/team/jobs/cafe\u0301/nextBuildNumber': '\uFEFF42\r\n',
      'home/jobs/declared/config.xml': pipeline(
        "pipeline { parameters { password(name: 'KEY', defaultValue: 'plain') } }",
        password('{AQAAABAAAAAQx=}'),
      ),
      'home/jobs/uncounted/config.xml': PLAIN,
      'home/jobs/uncounted/builds/9/log': '',
      'home/jobs/uncounted/builds/10/log': '',
      'home/jobs/branches/config.xml': '<org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject/>',
      'home/jobs/cut short/config.xml': '<project><builders>',
      'home/jobs/gbk/config.xml': Buffer.from([0x3c, 0xb9, 0xb9, 0x3e]),
      'home/jobs/huge/config.xml': freestyle('x'.repeat(3_000_000)),
      'home/jobs/a:b/config.xml': PLAIN,
      'home/jobs/miscounted/config.xml': PLAIN,
      'home/jobs/miscounted/nextBuildNumber': 'soon',
      'home/jobs/redacted/config.xml': freestyle('x', '<authToken>********</authToken>'),
      // One name in upper case, and two even on a disk that ignores case.
      'home/jobs/id/config.xml': PLAIN,
      'home/jobs/ıd/config.xml': PLAIN,
      'home/jobs/.DS_Store': '',
    });
    const refused = (words: string) => ({ verdict: 'refused', reason: expect.stringContaining(words) });
    const result = await report('import --from home/');
    expect(result).toEqual({
      code: 11,
      'team/cafe\u0301': expect.objectContaining({ nextBuildNumber: 42, verdict: 'blocked' }),
      declared: expect.objectContaining({ findings: [expect.objectContaining({ code: 'no_controller' })] }),
      uncounted: expect.objectContaining({ nextBuildNumber: 11 }),
      ...Object.fromEntries(
        Object.entries({
          branches: 'It is a multibranch project',
          'cut short': 'not well-formed XML',
          gbk: 'is not UTF-8',
          huge: 'over the limit of 1 MB',
          'a:b': 'Its name holds ":"',
          miscounted: 'holds no number',
          id: 'one job with "ıd"',
          ıd: 'one job with "id"',
          redacted: 'Job/Configure',
        }).map(([name, words]) => [name, { name, ...refused(words) }]),
      ),
    });
    expect(codesOf(result['team/cafe\u0301'])).toEqual([
      'blocks no_controller',
      'attention password_defaults',
      'attention folder_settings',
    ]);
    expect((await job('team/café')).configXml).toMatch(/<defaultValue\/>.*a\nb/);
  });

  it('says what is wrong with the source or the filter', async () => {
    const { api, cli, jenkins } = await setup({ team: FOLDER });
    await Promise.all([
      cli.expectFailure('import nobody', 3, 'matches "nobody"'),
      cli.expectFailure('import --from nowhere', 2, 'has no folder "jobs"'),
      cli.expectFailure(`import --from ${jenkins.url}/job/team/`, 2, 'not its root'),
      cli.with({ JENKINS_TOKEN: 'wrong' }).expectFailure('import', 4, 'does not accept JENKINS_USER'),
    ]);
    expect((await api.read('/jobs')).items).toEqual([]);
  });
});

describe('the import route', () => {
  async function importing() {
    const api = await startScheduler();
    const send = (configXml: string, rest = {}) =>
      api.put('/imports/app', { configXml, source: 'https://old.example', ...rest });
    return { api, send, importAs: async (configXml: string, rest = {}) => bodyOf(await send(configXml, rest)) };
  }

  it('follows the source, and keeps what was changed here', async () => {
    const { api, send, importAs } = await importing();
    const withJdk = (version: number) => freestyle('make', `<jdk>jdk${version}</jdk>`);
    await importAs(withJdk(8), { nextBuildNumber: 50 });
    await api.saveJob('app', withJdk(8), { requires: { tools: { jdk: '8' } }, onLoss: 'rerun' });
    expect(await importAs(withJdk(11), { nextBuildNumber: 7 })).toMatchObject({
      action: 'update',
      nextBuildNumber: 50,
    });
    expect(await api.read('/jobs/app')).toMatchObject({
      requires: { tools: { jdk: '11' } },
      onLoss: 'rerun',
      triggers: false,
      nextBuildNumber: 50,
    });

    await api.saveJob('app', PLAIN, { requires: { labels: 'mine' } });
    await api.post('/jobs/app/rename', { name: 'renamed' }).expect(200);
    expect(await importAs(withJdk(11))).toMatchObject({ action: 'keep', requires: { labels: 'mine' } });
    expect((await send(withJdk(17))).body).toMatchObject({ status: 409, code: 'import_conflict' });
    expect(await importAs(withJdk(17), { onConflict: 'overwrite' })).toMatchObject({
      action: 'update',
      requires: { labels: 'mine' },
    });
    expect((await api.read('/jobs')).items).toMatchObject([{ name: 'renamed' }]);

    await api.delete('/jobs/renamed').expect(204);
    expect([(await api.read('/imports')).items, (await importAs(PLAIN)).action]).toEqual([[], 'create']);
  });

  it('takes an edit made at the source while its cut-over stood still, without our disabling', async () => {
    const { api, importAs } = await importing();
    await importAs(PLAIN);
    await api.post('/imports/app/stage', { stage: 'leaving' }).expect(200);
    const off = '<disabled>true</disabled>';
    expect((await importAs(PLAIN.replace('<builders>', `${off}<builders>`))).action).toBe('keep');
    expect((await importAs(freestyle('newer', off))).action).toBe('update');
    expect(await api.read('/jobs/app')).toMatchObject({
      configXml: expect.stringMatching(/<disabled>false<.*newer/),
      triggers: false,
    });
    expect(await api.read('/imports/app')).toMatchObject({ stage: 'leaving', edited: false });
  });

  it('takes a job that was mended by hand for one that it must refuse', async () => {
    const { api, send, importAs } = await importing();
    const unsafe = pipeline('echo 1').replace('>true<', '>false<');
    await api.saveJob('app', pipeline('echo 1'));
    await send(unsafe).expect(409);
    for (const rest of [{ onConflict: 'keep' }, {}]) expect((await importAs(unsafe, rest)).action).toBe('keep');
    expect(await api.read('/jobs/app')).toMatchObject({ version: 1, triggers: false });
  });

  it('names what the controllers lack, and where to send pushes', async () => {
    const { api, importAs } = await importing();
    const polls =
      '<triggers><hudson.triggers.SCMTrigger><spec>H * * * *</spec></hudson.triggers.SCMTrigger></triggers>';
    const xml = freestyle(
      'make',
      `${polls}<jdk>Default</jdk><x.Step plugin="slack@1"><credentialsId>bot</credentialsId></x.Step>`,
    );
    const capabilities = { tools: { jdk: ['17'] } };
    await api.addController('bare', { capabilities });
    const blocked = await importAs(xml);
    expect([blocked.verdict, blocked.controllers, ...blocked.findings.map(({ message }) => message)]).toEqual([
      'blocked',
      [],
      'It needs the plugin "slack", missing on bare.',
      'It needs the credential "bot", missing on bare.',
      'It needs the tool installation "Default", missing on bare.',
      'It polls its SCM, which no controller does for the fleet.',
    ]);
    expect(blocked.findings.at(-1).cure).toMatch(/http:\S+\/api\/v1\/pushes\/default,/);

    const installations = [{ kind: 'jdk', name: 'Default' }];
    await api.addController('full', {
      capabilities,
      plugins: [...DEFAULT_PLUGINS, 'slack'],
      credentials: ['bot'],
      installations,
    });
    const mended = await importAs(xml);
    expect([mended.verdict, mended.controllers, codesOf(mended)[0]]).toEqual([
      'attention',
      ['full'],
      'note missing_plugins',
    ]);
  });

  it('names the throttle categories that its tenant has yet to state', async () => {
    const { api, importAs } = await importing();
    const xml = freestyle('make', properties(throttle({ categories: ['db', 'gpu'] })));
    const finding = async () => (await importAs(xml)).findings.find(({ code }) => code === 'throttle_categories');
    await api.put('/throttles/gpu', {}).expect(200);
    expect((await finding()).message).toBe(
      'Its builds wait until the limits of the throttle category "db" are stated.',
    );
    await api.put('/throttles/db', { maxTotal: 1 }).expect(200);
    expect(await finding()).toBeUndefined();
  });
});

describe("an imported job's timers", () => {
  it('keep their times, and the cut-over asks for a zone that the source does not tell', async () => {
    const jobs = {
      daily: freestyle('make', timer('TZ=Europe/Berlin\n@midnight')),
      zoned: freestyle('make', timer('TZ=Europe/Berlin\n0 3 * * *')),
    };
    const { api, source, cli, report } = await setup(jobs, { deny: ['Overall/Administer'] });
    await api.addController('one');
    const { daily, zoned } = await report('import');
    expect([codesOf(daily), codesOf(zoned)]).toEqual([['attention time_zone'], []]);
    await cli.expectFailure('cutover --all --force', 5, 'The timers of daily go by the time zone');
    await cli.expectFailure('cutover --all --time-zone Shanghai', 2, 'must be a time zone');
    expect(await source.json('zoned', 'disabled')).toMatchObject({ disabled: false });

    await cli.text('import daily --time-zone Asia/Shanghai');
    await cli.text('cutover --all');
    const { timeZone, nextTicks } = await api.read('/jobs/daily/triggers');
    expect([timeZone, nextTicks[0]]).toEqual(['Asia/Shanghai', expect.stringMatching(/T1[678]:/)]);
  });

  it("go by the zone that the source tells, and not by the fleet's", async () => {
    const { api, cli } = await setup({ nightly: freestyle('make', timer('0 3 * * *')) });
    await api.addController('one');
    await api.put('/time-zone', { timeZone: 'Asia/Shanghai' }).expect(200);
    await cli.text('cutover nightly');
    expect((await api.read('/jobs/nightly/triggers')).nextTicks[0]).toContain('T03:00');
    expect(['GMT+08:00', 'GMT+05:30', 'PRC'].map(zoneNamed)).toEqual(['Etc/GMT-8', undefined, 'PRC']);
  });
});

describe('jsched export', () => {
  it('writes no job that would fire on both sides, or that is disabled here, as enabled', async () => {
    const timed = freestyle('make', timer('0 3 * * *'));
    const { api, cli } = await setup({ tried: timed });
    await cli.text('import tried');
    await api.saveJob('timed', timed);
    await api.saveJob('off', timed, { triggers: false });
    await api.saveJob('disabled', PLAIN, { disabled: true });
    const disabledBy = async (line: string) => {
      const { items } = await cli.json(line);
      const files = await Promise.all(items.map(({ path }) => readFile(join(cli.folder, path), 'utf8')));
      return items.filter((_, index) => files[index].includes('<disabled>true<')).map(({ name }) => name);
    };
    expect(await disabledBy('export first')).toEqual(['disabled', 'timed', 'tried']);
    expect((await api.read('/jobs/timed/triggers')).on).toBe(true);
    expect(await disabledBy('export second --enable')).toEqual(['disabled', 'tried']);
    expect((await api.read('/jobs/timed/triggers')).on).toBe(false);
  });

  it('gives back each file as it was saved, in a home that can be imported', async () => {
    const { api, cli } = await setup({});
    const saved = `<?xml version="1.0"?>\r\n<!-- 注释 -->\r\n${freestyle('make', '<authToken >t0ken</authToken>')}\r\n`;
    await api.saveJob('Team/app', saved);
    await api.saveJob('team/deep/secret', freestyle('make', password('hunter2')));
    expect(await cli.run('export out')).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/default in team\/deep\/secret\.$/m),
    });
    const file = (path: string) => join(cli.folder, 'out/jobs/Team/jobs', path, 'config.xml');
    expect([await readFile(file('app'), 'utf8'), (await stat(file('app'))).mode & 0o077]).toEqual([saved, 0]);
    expect(await readFile(file('deep/jobs/secret'), 'utf8')).not.toContain('hunter2');
    expect((await api.read('/audit')).items[0]).toMatchObject({ action: 'job.export' });
    await cli.expectFailure('export out', 5, 'is not empty');

    const other = await startScheduler();
    await cli.with({ JSCHED_URL: other.url }).text('import --from out');
    expect((await other.read('/jobs')).items.map(({ name }) => name)).toEqual(['Team/app', 'Team/deep/secret']);
  });
});
