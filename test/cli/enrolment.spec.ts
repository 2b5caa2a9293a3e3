import { hookScript } from '../../src/jenkins/client/groovy-files';
import { accessTo, bodyOf, startJenkins } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { Cli } from './jsched';

const NOTHING = { labels: [], languages: [], tools: {} };

describe('jsched hook', () => {
  it("prints the file without a scheduler, and never with the operator's token unasked", async () => {
    const cli = await Cli.of({ url: 'https://jsched.example.com/ci/api/v1/', token: 'own-token' });
    const inImage = cli.with({ JSCHED_URL: '', JSCHED_TOKEN: '', T: 'enrol-me\n' });
    const [bare, full, fromFile] = await Promise.all([
      cli.run('hook'),
      inImage.run(
        'hook --url https://s.example --token-env T --name 北京-1 --controller-url http://ci:8080 --user bot',
      ),
      inImage.run('hook --token-file /run/secrets/jsched'),
      inImage.expectFailure('hook --token-env T --token-file /t', 2, 'either'),
    ]);
    expect(bare).toEqual({
      code: 0,
      stdout: hookScript({ JSCHED_URL: 'https://jsched.example.com/ci' }),
      stderr: expect.stringContaining('holds no token'),
    });
    const settings = {
      JSCHED_URL: 'https://s.example',
      JSCHED_ENROLMENT_TOKEN: 'enrol-me',
      JSCHED_CONTROLLER_NAME: '北京-1',
      JSCHED_CONTROLLER_URL: 'http://ci:8080',
      JSCHED_JENKINS_USER: 'bot',
    };
    expect(full).toEqual({ code: 0, stdout: hookScript(settings), stderr: '' });
    expect(fromFile.stdout).toContain("JSCHED_URL: '',\n");
    expect(fromFile.stdout).toContain("JSCHED_ENROLMENT_TOKEN_FILE: '/run/secrets/jsched',\n");
    expect(fromFile.stderr).toContain('names no scheduler');
  });
});

describe('a controller that enrolled', () => {
  async function setup(fleet = {}) {
    const api = await startScheduler();
    bodyOf(await api.put('/fleet', fleet));
    const { token } = await api.as('default', 'enrolment');
    const hook = { url: api.url, token, name: 'one', tools: { jdk: ['17'], python: ['3.11'] } };
    const jenkins = await startJenkins({ hook, labels: ['docker'] });
    const { reported } = await api.controllerIs('one', { hook: true, state: 'up' });
    return { api, jenkins, reported, cli: await Cli.of(api) };
  }

  it('is approved, and keeps what it reported apart from what flags state', async () => {
    const { api, cli, reported } = await setup({ requireApproval: true });
    expect(await cli.text('controllers list')).toMatch(/\none +up,unapproved +0 .* 80 GB +yes .* reported +docker /);
    expect(await cli.text('controllers approve --all')).toBe('one is approved, and is up.\n');

    expect(await cli.text('controllers register one --tenants default --tool go=1.22')).toContain(
      'It takes only the builds of default.',
    );
    expect(await cli.json('controllers register one --hide-tool Python')).toMatchObject({ reported, hook: true });
    expect((await api.read('/controllers/one')).stated).toEqual({ ...NOTHING, tools: { go: ['1.22'], python: [] } });
    expect(await cli.text('controllers get one')).toMatch(
      /\ngo +- +1.22 +1.22\njdk +17 +- +17\npython +3.11 +\(hidden\) +-\n$/,
    );
    const { stated, capabilities } = await cli.json('controllers register one --as-reported');
    expect([stated, capabilities]).toEqual([NOTHING, reported]);
  });

  it('needs neither a token nor an address in an applied file, which states only what it says', async () => {
    const { api, cli, jenkins, reported } = await setup();
    await cli.write({
      'same.yaml': `controllers:\n  - { name: one, url: "${jenkins.url}", username: admin }`,
      'unknown.yaml': 'fleet: { stopBelow: 5 }\ncontrollers:\n  - name: two',
      'fleet.yaml': `fleet: { clean_below: 15%, keepExecutions: Never }
controllers:
  - name: one
    capabilities: { tools: { python: [] } }`,
    });
    const [same, unknown] = await Promise.all([cli.text('apply -f same.yaml'), cli.run('apply -f unknown.yaml')]);
    expect(same).toBe('0 created, 0 changed, 1 unchanged.\n');
    expect(unknown.stderr).toMatch(/^unknown.yaml:3: controller two: needs a url.*\nunknown.yaml:1: fleet: stopBelow/);

    expect(await cli.text('apply -f fleet.yaml')).toMatch(/^~ controller one\n~ fleet\n/);
    const controller = await api.read('/controllers/one');
    expect(controller).toMatchObject({ reported, hook: true, url: accessTo(jenkins).url });
    expect(controller.stated).toEqual({ ...NOTHING, tools: { python: [] } });
    expect(controller.capabilities).toEqual({ ...reported, tools: { jdk: ['17'] } });
    expect(await cli.text('fleet save --require-approval yes --keep-workspaces 7d')).toMatch(
      /^Require approval +yes\nLoad the hook +yes\nClean below +15%\nStop below +2GB\nKeep workspaces +7d\nKeep executions +at any age\n/,
    );
  });
});

describe('jsched jobs readiness', () => {
  it('says who lacks what the flags and the config.xml name', async () => {
    const api = await startScheduler();
    const cli = await Cli.of(api);
    const first = await api.addController('a');
    for (const name of 'bc') await api.addController(name, { credentials: ['key'] });
    await api.saveJob('app', freestyle('true', '<jdk>jdk-17</jdk>'), { uses: { ignore: ['jdk-17'] } });
    expect((await cli.json('jobs save app --uses-credentials key')).uses).toEqual({
      credentials: ['key'],
      installations: [],
      ignore: ['jdk-17'],
    });
    expect(await cli.text('jobs readiness app')).toMatch(
      /2 of 3 controllers\n[^]*\n2 +b, c +yes .*\n1 +a +no +lacks the credential key\n$/,
    );

    first.configure({ credentials: ['key'] });
    await (await api.addController('d')).crash();
    expect(await cli.run('controllers refresh d a')).toEqual({
      code: 6,
      stdout: expect.stringMatching(/^a is refreshed: \d+ plugins, 80 GB of 250 GB free.\n$/),
      stderr: expect.stringMatching(/"d" can't be asked now.*\n1 of 2 controllers were refreshed/),
    });
    expect((await api.read('/jobs/app/readiness')).controllers[0]).toMatchObject({ controller: 'a', ready: true });
  });
});
