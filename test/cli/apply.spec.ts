import { bodyOf, startJenkins } from '../support/api';
import { freestyle, parameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { Cli } from './jsched';

const SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;
const SCRIPT = 'echo "$HOME ${HOOK_SECRET} 你好"';

const controllerAt = (url: string) => `controllers:
  - name: one
    url: ${url}
    username: admin
    apiToken: \${ONE_TOKEN}
    capabilities: { labels: [docker], tools: { go: 1.20, jdk: [8, 17] } }
`;

const TEAM = `tenants:
  - name: payments
    description: 支付
jobs:
  - name: 支付/app
    tenant: payments
    configFile: xml/app.xml
    onLoss: never
    requires:
      tools:
        go: 1.20
  - name: inline
    slots: 2
    configXml: |
      ${freestyle(SCRIPT)}
webhooks:
  - name: chat
    tenant: payments
    url: http://127.0.0.1:9/\${HOOK_KEY}
    secret: \${HOOK_SECRET}
`;

async function setup() {
  const [api, jenkins] = await Promise.all([startScheduler(), startJenkins()]);
  const secrets = { ONE_TOKEN: jenkins.token, HOOK_SECRET: SECRET, HOOK_KEY: 'key-in-url' };
  const cli = (await Cli.of(api)).with(secrets);
  await cli.write({
    'fleet/controllers.yml': controllerAt(jenkins.url),
    'fleet/team/all.yaml': TEAM,
    'fleet/team/xml/app.xml': freestyle(`true\n${SCRIPT}`),
  });
  const changes = async () => (await api.read('/audit')).items.length;
  return { api, cli, jenkins, secrets, changes };
}

describe('jsched apply', () => {
  it('shows, makes and then keeps what a folder declares, and prints no secret', async () => {
    const { api, cli, secrets, changes } = await setup();
    const planned = await cli.run('apply -f fleet --dry-run');
    expect(planned.stdout).toContain('5 to create, 0 to change, 0 unchanged');
    expect(await changes()).toBe(0);

    const applied = await cli.run('apply -f fleet --json');
    expect(JSON.parse(applied.stdout).items.map(({ action }) => action)).toEqual(Array(5).fill('create'));
    for (const secret of Object.values(secrets)) expect(JSON.stringify([planned, applied])).not.toContain(secret);
    const inPayments = async (path: string) => bodyOf(await api.get(path).set('x-tenant', 'payments'));
    expect(await inPayments(`/jobs/${encodeURIComponent('支付/app')}`)).toMatchObject({
      requires: { tools: { go: '1.20' } },
      configXml: freestyle(`true\n${SCRIPT}`),
    });
    expect(await inPayments('/webhooks/chat')).toMatchObject({ url: 'http://127.0.0.1:9/key-in-url' });
    expect(await api.read('/jobs/inline')).toMatchObject({ slots: 2, configXml: `${freestyle(SCRIPT)}\n` });
    expect((await api.read('/controllers/one')).capabilities.tools).toEqual({ go: ['1.20'], jdk: ['17', '8'] });

    await cli.write({ 'fleet/team/all.yaml': TEAM.replace('slots: 2', 'slots: 3') });
    expect(await cli.text('apply -f fleet --dry-run')).toBe(
      '~ job inline\n    slots: 2 -> 3\n\n0 to create, 1 to change, 4 unchanged. Nothing was applied.\n',
    );
  });

  it('reads files as people save them', async () => {
    const { cli } = await setup();
    await cli.text('apply -f fleet');
    const onWindows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const typed = TEAM.replace('jobs:', '---\nx-safe: &safe { On_Loss: Never }\nJobs:')
      .replace('onLoss: never', '<<: *safe')
      .replace('xml/app.xml', 'xml\\app.xml  # 注释')
      .replace('name: inline', 'Name: " INLINE "\n    runTimeout:')
      .replace('slots: 2', 'slots: "2"');
    await cli.write({
      'fleet/team/all.yaml': onWindows(typed),
      'fleet/team/xml/app.xml': onWindows(freestyle(`true\n${SCRIPT}`)),
    });
    expect(await cli.text('apply -f fleet')).toBe('0 created, 0 changed, 5 unchanged.\n');
  });

  it('saves scheduling settings, quotas and policies, and leaves the parameters in a group alone', async () => {
    const { api, cli, jenkins } = await setup();
    const file = (tenants: string) => `${controllerAt(jenkins.url)}    ${tenants}
scheduling:
  affinity: off
  long_after: Never
  lockShare: 10%
tenants:
  - { name: payments, weight: 3, maxRunning: 20, maxPriority: 7, backlogLimit: 500 }
jobs:
  - name: deploy
    configXml: ${freestyle('true', parameters('ENV', 'ZONE'))}
    affinityWait: 2m
    priority: 0
    concurrency:
      group: deploy-$ENV-\${ZONE}
      replace: yes
`;
    const withVariables = cli.with({ ENV: 'wrong', ZONE: 'wrong' });
    const apply = async (tenants: string, flags = '') => {
      await cli.write({ 'all.yaml': file(tenants) });
      return withVariables.text(`apply -f all.yaml${flags}`);
    };
    expect(await apply('tenants: payments')).toMatch(/^~ scheduling$[^]*3 created, 1 changed/m);
    expect(await api.read('/scheduling')).toMatchObject({ affinity: 'off', longAfter: 'never', lockShare: 0.1 });
    expect(await api.read('/tenants/payments')).toMatchObject({
      weight: 3,
      maxRunning: 20,
      maxPriority: 7,
      backlogLimit: 500,
    });
    expect(await api.read('/jobs/deploy')).toMatchObject({
      affinity: null,
      affinityWait: 120,
      priority: 0,
      concurrency: { group: 'deploy-$ENV-${ZONE}', limit: 1, replace: true },
    });
    expect(await apply('')).toBe('0 created, 0 changed, 4 unchanged.\n');
    expect(await apply('tenants: null', ' --dry-run')).toContain('tenants: ["payments"] -> nothing');

    await cli.write({ 'more.yaml': 'scheduling:\n  warmUp: 1\n  priority: 10\n' });
    expect((await cli.run('apply -f all.yaml -f more.yaml')).stderr.split('\n').slice(0, 2)).toEqual([
      'more.yaml:1: scheduling: may be given only once, and there is scheduling at all.yaml:8.',
      expect.stringMatching(/^more.yaml:3: scheduling: priority .*9/),
    ]);
  });

  it('names the file and line of every slip', async () => {
    const { cli, changes } = await setup();
    const job = (line: string) => `jobs:\n  - name: a\n    configXml: <project/>\n    ${line}\n`;
    const mistakes = {
      'tab.yaml:3: .*not tabs': 'jobs:\n  - name: a\n\tslots: 1\n',
      'tag.yaml:4: .*Put quotes': job('requires: { labels: !arm }'),
      'bang.yaml:4: .*Put quotes': job('requires: { labels: ! arm }'),
      'star.yaml:6: .*Put quotes': job('requires:\n      tools:\n        go: *'),
      'colon.yaml:4: .*full-width colon': job('onLoss：never'),
      'curly.yaml:4: .*curly quotes': job('requires: { language: “java” }'),
      'space.yaml:4: .*no-break space': job('requires: { labels: a\u00a0&& b }'),
      'fence.yaml:1: .*Markdown': `\`\`\`yaml\n${job('slots: 1')}\`\`\`\n`,
      'field.yaml:4: job a: slot is not known here': job('slot: 2'),
      'twice.yaml:4: job a: name is given twice': job('Name: b'),
      'truth.yaml:4: job a: disabled must be true or false': job('disabled: maybe'),
      'comma.yaml:4: .*write a list': job('secretParameters: A, B'),
      'file.yaml:3: job a: bad/gone.xml does not exist': 'jobs:\n  - name: a\n    configFile: gone.xml\n',
      'literal.yaml:3: .*is a secret': 'controllers:\n  - name: a\n    apiToken: $hunter2\n',
      'glued.yaml:2: .*space after the colon': 'controllers:\n  - apiToken:hunter2\n',
      'unset.yaml:3: .*variable UNSET': 'controllers:\n  - name: a\n    apiToken: ${UNSET}\n',
      'share.yaml:2: scheduling: lockShare must be a share': 'scheduling:\n  lockShare: 0,25\n',
      'list.yaml:1: scheduling must be a mapping': 'scheduling:\n  - warmUp: 1\n',
      'group.yaml:4: .*curly quotes': job('concurrency: { group: “deploy” }'),
      'gbk.yaml is not UTF-8': Buffer.from([0x23, 0xd6, 0xa7, 0xb8, 0xb6]),
    };
    for (const [words, content] of Object.entries(mistakes))
      await cli.write({ [`bad/${/^[\w.]+/.exec(words)[0]}`]: content });
    const { code, stderr } = await cli.run('apply -f fleet -f bad');
    for (const words of Object.keys(mistakes)) expect(stderr).toMatch(new RegExp(`^bad/${words}`, 'm'));
    expect(stderr).not.toContain('hunter2');
    expect([code, await changes()]).toEqual([2, 0]);
  });

  it("names the lines of the scheduler's refusals, and applies nothing", async () => {
    const { api, cli, changes } = await setup();
    await api.saveJob('支付/app', freestyle('true'));
    await cli.write({
      'broken.xml': '<project>\n\n<a b=></a></project>',
      'more.yaml': `jobs:
  - name: range
    configXml: <project/>
    requires:
      tools:
        go: newest
  - { name: from-file, configFile: broken.xml }
  - name: block
    configXml: |
      <project>
        <a b=></a>
      </project>
  - { name: INLINE, configXml: <project/> }
  - { name: range/below, configXml: <project/> }
  - name: homeless
    tenant: nobody
    configXml: <project/>
`,
    });
    const { code, stderr } = await cli.run('apply -f fleet -f more.yaml');
    expect(stderr.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^more.yaml:13: job INLINE: name is taken.* at fleet\/team\/all.yaml:12/),
      expect.stringMatching(/^more.yaml:14: .*both a folder and a job/),
      expect.stringMatching(/^fleet\/team\/all.yaml:5: job 支付\/app: name is taken in the tenant "default"/),
      expect.stringMatching(/^more.yaml:6: job range: requires.tools.go must be a prefix/),
      expect.stringMatching(/^broken.xml:3: job from-file: the file is not well-formed/),
      expect.stringMatching(/^more.yaml:11: job block: configXml is not well-formed/),
      expect.stringMatching(/^more.yaml:16: job homeless: There is no tenant "nobody"/),
      'Nothing was applied.',
    ]);
    expect([code, await changes()]).toEqual([2, 1]);
  });

  it('stops at a controller that refuses its token, before any job is saved', async () => {
    const { cli, changes } = await setup();
    const words = 'fleet/controllers.yml:5: controller one: apiToken was not accepted';
    await cli.with({ ONE_TOKEN: 'wrong' }).expectFailure('apply -f fleet', 2, words);
    expect(await changes()).toBe(0);
  });
});
