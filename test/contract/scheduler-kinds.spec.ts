import { byHand, readOn } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { CONCURRENT, freestyle, git, pipeline, shell, typedParameters } from '../support/job-xml';
import { until } from '../support/until';
import { controller, fromScm, REF, repository } from './one-controller';

/**
 * The scheduler with each kind of job, on a simulated controller or on JENKINS_URL. A test that needs more than that
 * controller has promised in the environment runs on the simulator.
 */
const { JENKINS_PASSWORD, JENKINS_GIT, JENKINS_MAVEN } = process.env;

jest.setTimeout(180_000);

const SECRET = typedParameters({ Password: { SECRET: '<defaultValue>the default</defaultValue>' } });

describe('a Declarative Pipeline', () => {
  const xml = pipeline(`pipeline {
    agent any
    parameters {
      string(name: 'WORD', defaultValue: 'plain')
      booleanParam(name: 'LOUD', defaultValue: true)
      choice(name: 'TO', choices: ['test', 'live'])
      password(name: 'SECRET', defaultValue: 'the default')
    }
    options { disableConcurrentBuilds() }
    triggers { cron('H 3 1 1 *') }
    stages { stage('say') { steps {
      echo "=\${params.WORD} \${params.LOUD} \${params.TO}"
      sh 'echo "=$WORD $LOUD $TO $SECRET"'
    } } }
  }`);
  const defaults = [{}, ['plain true test', 'plain true test ***********']] as const;
  const values = [
    { WORD: 'a b', LOUD: false, TO: 'live', SECRET: 'given' },
    ['a b false live', 'a b false live *****'],
  ] as const;

  it.each([
    ['defaults', [defaults, values, defaults]],
    ['values', [values, defaults]],
  ])('has its %s from the first build on, and leaves no timer', async (_, builds) => {
    const { api, jenkins, job, run } = await controller();
    expect(await api.saveJob(job, xml)).toMatchObject({ concurrent: false });
    for (const [parameters, said] of builds) {
      expect(await run(parameters)).toMatchObject({ status: 'succeeded', said });
      expect(await readOn(jenkins, `/job/${job}/config.xml`)).not.toContain('<spec>');
    }
    await api.post('/builds', { job, parameters: { TO: 'moon' } }).expect(400);
  });

  it('can be saved as Jenkins exports it after a build', async () => {
    const { api, jenkins, job, run } = await controller();
    await byHand(jenkins, `/createItem?name=${job}`, xml);
    await byHand(jenkins, `/job/${job}/build?delay=0sec`);
    await until(async () => (await readOn(jenkins, `/job/${job}/1/consoleText`)).includes('Finished: '), 120_000);
    const exported = await readOn(jenkins, `/job/${job}/config.xml`);
    await byHand(jenkins, `/job/${job}/doDelete`);

    expect(exported).toContain('<spec>');
    await api.saveJob(job, exported);
    for (const [parameters, said] of [defaults, values]) expect(await run(parameters)).toMatchObject({ said });
    expect(await readOn(jenkins, `/job/${job}/config.xml`)).not.toContain('<spec>');
  });
});

describe('a job from git', () => {
  const real = Boolean(JENKINS_GIT);
  const JENKINSFILE = `properties([parameters([
      string(name: 'REF', defaultValue: 'main'), string(name: 'WORD', defaultValue: 'plain')])])
    node { checkout scm; echo "=\${params.WORD} \${env.BUILD_NUMBER}" }`;
  const anyCommit = { commit: expect.stringMatching(/^[\da-f]{40}$/) };

  it('records the commit of a Pipeline, which a parameter can pin', async () => {
    const { url, first, jenkinsfiles } = await repository(JENKINSFILE);
    const { api, job, run } = await controller({ real, jenkinsfiles });
    await api.saveJob(job, fromScm(url, false));
    const head = await run();
    expect(head).toMatchObject({ said: ['plain 1'], attempts: [{ ...anyCommit, repository: url }] });
    expect(head.attempts[0].commit).not.toBe(first);
    expect(await run({ REF: first, WORD: 'old' })).toMatchObject({ said: ['old 2'], attempts: [{ commit: first }] });
    expect(await run()).toMatchObject({ said: ['plain 3'], attempts: [{ commit: head.attempts[0].commit }] });
  });

  it('takes a branch but no commit with a lightweight checkout', async () => {
    const { url, first, jenkinsfiles } = await repository(JENKINSFILE);
    const { api, job, run } = await controller({ real, jenkinsfiles });
    await api.saveJob(job, fromScm(url, true), { onLoss: 'never' });
    expect(await run({ REF: 'main' })).toMatchObject({ status: 'succeeded', attempts: [anyCommit] });
    expect(await run({ REF: first })).toMatchObject({
      status: 'failed',
      log: expect.stringContaining(`couldn't find remote ref refs/heads/${first}`),
    });
  });

  it('records the commit of a freestyle job', async () => {
    const { url, first } = await repository();
    const { api, job, run } = await controller({ real });
    await api.saveJob(job, freestyle('echo =$GIT_COMMIT', REF + git(url, '${REF}')));
    expect(await run({ REF: first })).toMatchObject({ said: [first], attempts: [{ commit: first, repository: url }] });
  });

  it('runs Maven and the steps around it in the build itself', async () => {
    const { url, first } = await repository();
    const { api, job, run } = await controller({ real: real && Boolean(JENKINS_MAVEN) });
    await api.saveJob(
      job,
      `<maven2-moduleset>${REF}${git(url, '${REF}')}<goals>-o validate</goals>
        <prebuilders>${shell('echo =before')}</prebuilders><postbuilders>${shell('echo =after')}</postbuilders>
      </maven2-moduleset>`,
    );
    expect(await run({ REF: first })).toMatchObject({
      status: 'succeeded',
      said: ['before', 'after'],
      log: expect.stringContaining('Executing Maven: '),
      attempts: [{ commit: first }],
    });
  });
});

describe('a job with two slots', () => {
  const STEP = 'if [ "$MODE" = hang ]; then sleep 600; fi; test "$MODE" != "fail $PART"';
  const MODE = typedParameters({ String: { MODE: '' } });
  const axis = '<name>PART</name><values><string>a</string><string>b</string></values>';
  const branch = (part: string) => `${part}: { node { withEnv(['PART=${part}']) { sh '${STEP}' } } }`;

  it.each([
    [
      'a matrix',
      `<matrix-project>${MODE}${CONCURRENT}<axes><hudson.matrix.TextAxis>${axis}</hudson.matrix.TextAxis></axes>
        <builders>${shell(STEP)}</builders></matrix-project>`,
    ],
    ['parallel', pipeline(`parallel ${branch('a')}, ${branch('b')}`, MODE)],
  ])('fills the controller with %s, and frees it when cancelled', async (_, xml) => {
    const { api, jenkins, job, run } = await controller();
    const busy = async () => JSON.parse(await readOn(jenkins, '/computer/api/json?tree=busyExecutors')).busyExecutors;
    await api.saveJob(job, xml, { slots: 2 });
    const hanging = await api.submit(job, { parameters: { MODE: 'hang' } });
    await until(async () => (await busy()) === 2, 120_000);
    const next = await api.submit(job);
    await api.reaches(next, { status: 'queued', waiting: { reason: 'no_free_slot' } });

    await api.post(`/builds/${hanging.id}/cancel`).expect(200);
    expect(await api.ended(hanging)).toMatchObject({ status: 'aborted' });
    expect(await run({ MODE: 'fail b' })).toMatchObject({ status: 'failed' });
    expect(await api.ended(next)).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
    await until(async () => (await busy()) === 0);
  });
});

describe('a password parameter', () => {
  it('arrives as it is or as its default, and is masked in the log', async () => {
    const { api, job, run } = await controller();
    const script = 'echo "=$SECRET"; echo "$SECRET" > seen';
    const archive = '<hudson.tasks.ArtifactArchiver><artifacts>seen</artifacts></hudson.tasks.ArtifactArchiver>';
    await api.saveJob(job, freestyle(script, `${SECRET}<publishers>${archive}</publishers>`));
    for (const SECRET of [undefined, 'pa$$ $JOB_NAME']) {
      const { id, log, said } = await run({ SECRET });
      const value = SECRET ?? 'the default';
      expect(said).toEqual(['*'.repeat(value.length)]);
      expect(log).not.toContain(value);
      expect(String((await api.get(`/builds/${id}/artifacts/seen`).expect(200)).body)).toBe(`${value}\n`);
    }
  });
});

describe('a freestyle job that Jenkins exported', () => {
  async function exported(extra: string) {
    const fleet = await controller();
    const { jenkins, job } = fleet;
    await byHand(jenkins, `/createItem?name=${job}`, freestyle('echo "=$REF"', extra));
    // Jenkins writes the file in its own way when it next saves the job.
    for (const change of ['disable', 'enable']) await byHand(jenkins, `/job/${job}/${change}`);
    const configXml = await readOn(jenkins, `/job/${job}/config.xml`);
    await byHand(jenkins, `/job/${job}/doDelete`);
    return { ...fleet, configXml };
  }

  it('runs as it is, without its timer', async () => {
    const timer = '<hudson.triggers.TimerTrigger><spec>H 3 1 1 *</spec></hudson.triggers.TimerTrigger>';
    const { api, jenkins, job, run, configXml } = await exported(
      `${REF}<authToken>old</authToken><triggers>${timer}</triggers>`,
    );
    await api.saveJob(job, configXml);
    expect(await run()).toMatchObject({ status: 'succeeded', said: ['main'] });
    expect(await readOn(jenkins, `/job/${job}/config.xml`)).not.toContain('<spec>');
  });

  it('is refused with a password that only its own controller can read', async () => {
    const { api, job, configXml } = await exported(SECRET);
    const { body } = await api.put(`/jobs/${job}`, { configXml }).expect(400);
    expect(body.detail).toContain('the password "SECRET" as one Jenkins encrypted it');
  });
});

describe('a controller', () => {
  it.each([
    ['<org.example.Deploy plugin="deploy-nowhere@1.0"/>', 'missing_plugin', 'lacks the plugin deploy-nowhere'],
    ['<org.example.Deploy/>', 'kept_out', 'lacks the plugin for org.example.Deploy'],
  ])('without the plugin for %s gets no build', async (step, reason, words) => {
    const { api, job } = await controller();
    await api.saveJob(job, `<project><builders>${step}</builders></project>`);
    const waiting = { reason, message: expect.stringContaining(words) };
    await api.reaches(await api.submit(job), { status: 'queued', waiting });
  });

  it('in quiet-down gets its builds afterwards', async () => {
    const { api, jenkins, job } = await controller();
    await api.saveJob(job, freestyle('true'));
    await byHand(jenkins, '/quietDown');
    onCleanup(() => byHand(jenkins, '/cancelQuietDown'));
    const build = await api.submit(job);
    await api.reaches(build, { status: 'queued', waiting: { message: expect.stringMatching(/quiet/i) } });
    await byHand(jenkins, '/cancelQuietDown');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('takes a password in place of a token', async () => {
    const { api, job, run } = await controller({
      real: Boolean(JENKINS_PASSWORD),
      password: JENKINS_PASSWORD ?? 'a password',
    });
    await api.saveJob(job, freestyle('echo =in'));
    expect(await run()).toMatchObject({ status: 'succeeded', said: ['in'] });
  });

  it.each(['Job/Read', 'Job/Configure'])('whose user lacks %s has that named in the reason', async (permission) => {
    const { api, job } = await controller({ real: false, deny: [permission] });
    await api.saveJob(job, freestyle('true'));
    await api.reaches(await api.submit(job), { reason: expect.stringContaining(`lacks the ${permission} permission`) });
  });
});
