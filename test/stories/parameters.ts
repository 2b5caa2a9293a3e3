import { type Api, bodyOf } from '../support/api';
import { readOn } from '../support/by-hand';
import { freestyle, pipeline, typedParameters } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { until } from '../support/until';
import { answer, inputsOf, submitter } from './inputs';
import { type NewRepository, saidIn, scmPipeline } from './repositories';

export const PASSWORD = 'hush-7f3a9';

const rebuild = async (api: Api, { id }, body?: object) =>
  api.ended(bodyOf(await api.post(`/builds/${id}/rebuild`, body), 202));

type Story = (api: Api, newRepository: NewRepository, jenkins: { url: string; token: string }) => Promise<void>;

/** Each takes a scheduler with one controller, simulated or real. */
export const PARAMETER_STORIES: Record<string, Story> = {
  async "records the defaults that it ran with, and runs again with those under its new requester's name"(api) {
    const job = (target: string) =>
      freestyle(
        'echo "=$TARGET $WHO $LOUD"',
        typedParameters({
          String: { TARGET: `<defaultValue>${target}</defaultValue>`, WHO: '' },
          Boolean: { LOUD: '<defaultValue>true</defaultValue>' },
        }),
      );
    await api.saveJob('deploy', job('staging-$JOB_NAME'));
    const first = await api.run('deploy', { parameters: { WHO: '$me' }, requestedBy: 'first' });
    expect(first.parameters).toEqual({ TARGET: 'staging-$JOB_NAME', WHO: '$me', LOUD: true });
    await api.saveJob('deploy', job('production'));

    const again = await rebuild(await submitter(api, 'second'), first);
    expect(again).toMatchObject({ parameters: first.parameters, requestedBy: null, submittedBy: 'default/second' });
    const third = await rebuild(api, again, { requestedBy: 'third' });
    expect(third).toMatchObject({ parameters: first.parameters, requestedBy: 'third', jobVersion: 2 });
    for (const build of [first, again, third])
      expect(saidIn(await api.log(build))).toEqual(['staging-deploy $me true']);
    expect((await api.run('deploy')).parameters).toMatchObject({ TARGET: 'production' });
  },

  async 'does the same for defaults that only a Jenkinsfile gives'(api, newRepository) {
    const { url, push } = await newRepository();
    const jenkinsfile = (target: string) => ({
      Jenkinsfile: `properties([parameters([string(name: 'TARGET', defaultValue: '${target}')])])\necho "=\${params.TARGET}"`,
    });
    push(jenkinsfile('staging'));
    await api.saveJob('scripted', scmPipeline(url));
    const first = await api.run('scripted');
    push(jenkinsfile('production'));
    await api.run('scripted');
    const builds = [first, await api.run('scripted'), await rebuild(api, first)];
    expect(builds.map(({ parameters }) => parameters)).toEqual(
      ['staging', 'production', 'staging'].map((TARGET) => ({ TARGET })),
    );
    for (const build of builds) expect(saidIn(await api.log(build))).toEqual([build.parameters.TARGET]);
  },

  async 'shows a password nowhere, from the first build of a Jenkinsfile on'(api, newRepository, jenkins) {
    const [{ url, push }, receiver] = [await newRepository(), await startReceiver()];
    push({
      Jenkinsfile: `pipeline { agent any
        parameters {
          password(description: 'For the release (keep it safe)', name: 'PW')
          string name: 'TARGET', defaultValue: 'staging'
          booleanParam(name: 'DRY', defaultValue: true)
        }
        stages { stage('a') { steps { script {
          sh 'echo "=$PW"'
          echo "=\${params.TARGET} \${params.TARGET == 'production'} \${params.DRY == false}"
          input(id: 'go', message: "Use \${env.PW}?")
        } } } } }`,
    });
    await api.saveJob('secret', scmPipeline(url));
    const parameters = { PW: PASSWORD, TARGET: 'production', DRY: 'false' };
    const accepted = await api.submit('secret', { parameters, callbackUrl: receiver.url });
    expect(accepted.parameters).toEqual({ PW: '********', TARGET: '********', DRY: '********' });
    const inputs = await inputsOf(api, accepted);
    const onController = await readOn(jenkins, '/job/secret/1/api/json?depth=1');
    expect(onController).toContain('PasswordParameterValue');
    await answer(api, accepted, 'go').expect(204);

    const build = await api.ended(accepted);
    const log = await api.log(build);
    expect(build).toMatchObject({ status: 'succeeded', parameters: { PW: '********', TARGET: 'production' } });
    expect(saidIn(log)).toEqual(['*'.repeat(PASSWORD.length), 'production true true']);
    await until(() => JSON.stringify(receiver.messages).includes('build.succeeded'));
    const shown = [accepted, inputs, build, log, receiver.messages, JSON.parse(onController).actions[0]];
    expect(JSON.stringify(shown)).not.toContain(PASSWORD);
    expect(await readOn(jenkins, '/api/json?tree=jobs[name]')).not.toContain('jsched-jenkinsfile');
  },

  async 'hides a value until a script that we cannot read has declared it'(api, _, jenkins) {
    const script = `def names = ['P', 'T']
      properties([parameters([password(name: names[0] + 'W'), string(name: names[1] + 'O')])])
      echo "=\${params.PW} \${params.TO} \${params.TYPO}"`;
    await api.saveJob('computed', pipeline(script));
    const build = await api.run('computed', { parameters: { PW: PASSWORD, TO: 'live', TYPO: 'mistyped' } });
    expect(build.parameters).toEqual({ PW: '********', TO: 'live', TYPO: '********' });
    expect(await api.log(build)).not.toMatch(new RegExp(`${PASSWORD}|mistyped`));
    const onController = await readOn(jenkins, '/job/computed/1/api/json?tree=actions[parameters[name,value]]');
    expect([onController.includes('live'), onController.includes(PASSWORD)]).toEqual([true, false]);
  },
};
