import { bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { CONCURRENT, freestyle, git, pipeline, shell } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

describe('a job', () => {
  it('has versions that can be compared and rolled back, and a build keeps the one it was accepted with', async () => {
    const api = await startScheduler();
    await api.saveJob('job', freestyle('echo one'));
    const early = await api.submit('job');
    await api.saveJob('job', freestyle('echo two'), { onLoss: 'never' });
    const late = await api.submit('job');
    await api.addController('one');
    expect(await api.log(await api.ended(early))).toContain('\none\n');
    expect(await api.log(await api.ended(late))).toContain('\ntwo\n');
    expect((await api.read('/jobs/job/diff')).diff).toMatch(/^\+.*"never"[^]*^-.*echo one[^]*^\+.*echo two/m);
    expect(bodyOf(await api.post('/jobs/job/rollback', { version: 1 }))).toMatchObject({ version: 3, onLoss: 'rerun' });
    expect((await api.read('/jobs/job/versions')).items.map(({ version }) => version)).toEqual([3, 2, 1]);
    expect(await api.log(await api.run('job'))).toContain('\none\n');
  });

  it('is not replaced on a controller under a build that still reads it', async () => {
    const api = await startScheduler();
    await api.addController('one');
    const scm = CONCURRENT + git('https://example.com/app.git', 'main');
    await api.saveJob('job', freestyle('sleep 600', scm));
    const old = await api.running(await api.submit('job'));
    await api.saveJob('job', freestyle('true', scm));
    const next = await api.reaches(await api.submit('job'), { waiting: { reason: 'other_version' } });
    await api.reaches(old, {
      attempts: [{ status: 'running', commit: expect.any(String), repository: 'https://example.com/app.git' }],
    });
    await api.post(`/builds/${old.id}/cancel`);
    expect(await api.ended(next)).toMatchObject({ status: 'succeeded' });
  });

  it('is the same however its file was saved, and what we do not know reaches Jenkins', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    const clean = `<project>\n<displayName>构建 &amp; &#x1b;[0m</displayName>\n<builders>${shell('echo a\necho b')}</builders>\n</project>`;
    await api.saveJob('job', clean);
    const forms = [
      `\uFEFF${clean}`,
      clean.replaceAll('\n', '\r\n'),
      `\uFEFF<?xml version='1.1' encoding='UTF-8'?>\r\n${clean}\n`,
      clean.replace('&#x1b;', '\u001B'),
    ];
    for (const xml of forms) expect(await api.saveJob('JOB', xml)).toMatchObject({ name: 'job', version: 1 });
    await api.saveJob('crlf', forms[1]);
    expect(await api.log(await api.run('crlf'))).toContain('\na\n+ echo b\nb\n');
    expect(await readOn(jenkins, '/job/crlf/config.xml')).toContain('<displayName>构建 &amp; &#x1b;[0m</displayName>');
  });

  it.each([
    ['<project><builders></project>', 'not well-formed XML'],
    ['<org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject/>', 'Save a Pipeline from SCM instead'],
    [pipeline('echo 1').replace('>true<', '>false<'), '<sandbox>true</sandbox>'],
    [freestyle('x'.repeat(1024 * 1024)), 'limit of 1 MB'],
  ])('is refused with the way round (%#)', async (configXml, words) => {
    const api = await startScheduler();
    expect((await api.put('/jobs/job', { configXml }).expect(400)).body.errors).toEqual([
      { field: 'configXml', message: expect.stringContaining(words) },
    ]);
    expect((await api.read('/jobs')).items).toEqual([]);
  });

  it('takes its waiting builds along when renamed, holds them when disabled, and aborts them when deleted', async () => {
    const api = await startScheduler();
    const { id } = await api.saveJob('old', freestyle('true'));
    const build = await api.submit('old');
    const doomed = await api.submit('old', { requires: { labels: 'nowhere' } });
    await api.put('/webhooks/hook', { url: (await startReceiver()).url, jobs: ['OLD', 'other'] }).expect(200);
    expect(bodyOf(await api.post('/jobs/old/rename', { name: 'team/new' }))).toMatchObject({ id });
    expect(await api.read('/webhooks/hook')).toMatchObject({ jobs: ['team/new', 'other'] });
    await api.post('/jobs/team%2Fnew/disable').expect(200);
    const jenkins = await api.addController('one');
    await api.saveJob('other', freestyle('true'));
    await api.run('other');
    await api.reaches(build, { job: 'team/new', waiting: { reason: 'job_disabled' } });
    await api.post('/jobs/team%2Fnew/enable').expect(200);
    await api.ended(build);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['other', 'team/new']);
    await api.delete('/jobs/team%2Fnew').expect(204);
    expect(await api.ended(doomed)).toMatchObject({ status: 'aborted', reason: 'its job was deleted' });

    await api.saveJob('team/new', pipeline("echo 'another kind'"));
    expect(await api.run('team/new')).toMatchObject({ status: 'succeeded', number: 1 });
  });

  it("loses its own timers on a controller, a script's too", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob(
      'plain',
      freestyle(
        'true',
        '<triggers><hudson.triggers.TimerTrigger><spec>@daily</spec></hudson.triggers.TimerTrigger></triggers>',
      ),
    );
    await api.saveJob('script', pipeline("properties([pipelineTriggers([cron('@daily')])])"));
    for (const job of ['plain', 'script']) {
      await api.run(job);
      expect(await readOn(jenkins, `/job/${job}/config.xml`)).not.toContain('TimerTrigger');
    }
  });

  it("refuses a choice that its script doesn't list, and runs one that a controller has yet to learn", async () => {
    const api = await startScheduler();
    const script = (choices) =>
      `properties([parameters([choice(name: 'TO', choices: ${choices})])])\necho "to \${params.TO}"`;
    const definition = `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git('https://example.com/app.git', 'main')}<scriptPath>Jenkinsfile</scriptPath></definition>`;
    await api.saveJob('job', `<flow-definition>${definition}</flow-definition>`);
    for (const [name, choices] of [
      ['old', "['dev']"],
      ['new', "['dev', 'prod']"],
    ]) {
      await api.addController(name, {
        jenkinsfiles: { Jenkinsfile: script(choices) },
        capabilities: { labels: [name] },
      });
      await api.run('job', { requires: { labels: name } });
    }
    expect((await api.post('/builds', { job: 'job', parameters: { TO: 'typo' } }).expect(400)).body.errors).toEqual([
      { field: 'parameters.TO', message: 'must be one of: dev, prod' },
    ]);
    const build = await api.run('job', { parameters: { TO: 'prod' }, requires: { labels: 'old' } });
    expect(await api.log(build)).toContain('\nto prod\n');
  });

  it("shows no password of its script's, and none that answers its input", async () => {
    const api = await startScheduler();
    await api.addController('one');
    const script = `properties([parameters([password(name: 'S', defaultValue: 'hush-1')])])
      def answer = input(id: 'go', message: 'Go?', parameters: [password(name: 'P')])
      echo "<\${params.S}> <\${answer}>"`;
    expect(JSON.stringify(await api.saveJob('job', pipeline(script)))).not.toContain('hush');
    const build = await api.submit('job');
    await until(async () => (await api.read(`/builds/${build.id}/inputs`)).items.length === 1);
    await api.post(`/builds/${build.id}/inputs/go/proceed`, { parameters: { P: 'hush-22' } }).expect(204);
    expect(await api.log(await api.ended(build))).toContain('<******> <*******>');
  });

  it('from SCM takes any parameter, and is run one at a time once its Jenkinsfile has asked for that', async () => {
    const api = await startScheduler();
    const Jenkinsfile =
      "properties([disableConcurrentBuilds(), parameters([string(name: 'TO', defaultValue: 'test')])])\necho \"to ${params.TO}\"";
    await api.addController('one', { jenkinsfiles: { Jenkinsfile } });
    const definition = `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git('https://example.com/app.git', 'main')}<scriptPath>Jenkinsfile</scriptPath></definition>`;
    expect(await api.saveJob('job', `<flow-definition>${definition}</flow-definition>`)).toMatchObject({
      concurrent: true,
      acceptsAnyParameter: true,
    });
    expect(await api.log(await api.run('job', { parameters: { TO: 'prod' } }))).toContain('\nto prod\n');
    expect(await api.log(await api.run('job'))).toContain('\nto test\n');
    expect(await api.read('/jobs/job')).toMatchObject({ concurrent: false });
  });
});
