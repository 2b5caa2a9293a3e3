import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { startMailServer } from '../../alerts/inboxes';
import { scmPipeline } from '../../stories/repositories';
import { readOn } from '../../support/by-hand';
import { CONCURRENT, freestyle, git, parameters, pipeline, typedParameters } from '../../support/job-xml';
import { slowly } from '../real-jenkins';
import {
  answerAsAlice,
  endingAs,
  GIT_VARIABLES,
  inTurn,
  matrix,
  namedCommits,
  NUMBERS,
  registerAgain,
} from './history-helpers';
import { twin } from './twin';

describe('history', () => {
  twin(
    'has one number for a build, in whatever order builds arrive',
    async (side) => {
      const [job, { api }] = [side.name('numbered'), side];
      await side.save(job, pipeline(`${NUMBERS}\necho "seen after \${currentBuild.previousBuild?.number}"`));
      const first = await side.start(job, {}, { on: 1 });
      await first.ended();
      // On the fleet the second build waits for a label, while the third runs.
      const late = side.name('late');
      const second = api
        ? await api.submit(job, { requires: { labels: late } })
        : await (await side.start(job)).ended();
      const third = await (await side.start(job, {}, { on: 0 })).seen();
      if (api) {
        // Listeners are called in the order of their names, so polls see the run before the hook has numbered it.
        await side.controllers[0].script(`class Delay extends hudson.model.listeners.RunListener<Run> {
            Delay() { super(Run) }
            void onInitialize(Run run) { if (run.parent.name == '${job}' && run.number > 9) { unregister(); sleep(3000) } }
          }
          hudson.model.listeners.RunListener.all().add(new Delay())`);
        await registerAgain({ capabilities: { labels: ['twin-a', late] } });
        const { attempts } = await slowly(() => api.ended(second));
        expect(attempts).toMatchObject([{ status: 'succeeded', execution: { number: 2 } }]);
      }
      const fourth = await side.start(job, {}, { on: 0 });
      const page = (number: number) => readOn(side.controllers[0], `${jobPath(job)}/${number}/consoleText`);
      const seen = [await first.seen(), await (await side.find(job, 2)).seen(), third.slice(0, 1), await fourth.seen()];
      return [...seen, /^seen .*/m.exec(await page(2))?.[0]];
    },
    [
      ['[1, 1, #1, 1, jenkins-numbered-1]', 'after null'],
      ['[2, 2, #2, 2, jenkins-numbered-2]', 'after 1'],
      ['[3, 3, #3, 3, jenkins-numbered-3]'],
      ['[4, 4, #4, 4, jenkins-numbered-4]', 'after 3'],
      'seen [2, 2, #2, 2, jenkins-numbered-2]',
    ],
  );

  twin(
    'gives addresses that lead to the build',
    async (side) => {
      const [jenkins] = side.controllers;
      if (!side.api) await jenkins.script(`JenkinsLocationConfiguration.get().url = '${jenkins.url}/'`);
      const job = `${side.name('team')}/linked`;
      const links =
        'env.BUILD_URL, currentBuild.absoluteUrl, env.JOB_URL + env.BUILD_NUMBER + "/", currentBuild.previousBuild?.getAbsoluteUrl()';
      await side.save(job, pipeline(`[${links}].each { if (it) echo "seen $it" }`));
      const [, urls] = await inTurn(side, job, [{}, {}]);
      const [root, login] = side.api
        ? [side.api.url, `any:${side.api.token}`]
        : [jenkins.url, `admin:${jenkins.token}`];
      const headers = { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
      const numberAt = async (url: string) =>
        url.startsWith(root) && (await (await fetch(`${url}api/json`, { headers })).json()).number;
      return Promise.all(urls.map(numberAt));
    },
    [2, 2, 2, 1],
  );

  twin(
    'shows previousBuild and its kin',
    async (side) => {
      const job = side.name('kin');
      const script = `def b = currentBuild
        echo "seen \${[b.previousBuild, b.previousSuccessfulBuild, b.previousFailedBuild, b.previousNotFailedBuild, b.previousBuiltBuild].collect { it?.number }}"
        def p = b.previousBuild
        if (p) echo "seen \${[p.result, p.displayName, p.description, p.buildVariables.MADE, p.nextBuild.number, p.duration > 0, p.timeInMillis < b.timeInMillis]}"
        env.MADE = "版 \${b.number}"; b.displayName = "v\${b.number}"; b.description = '<b>&\\u001b'.take(b.number + 2); b.result = params.AS`;
      await side.save(job, pipeline(script, parameters('AS')));
      return inTurn(side, job, endingAs('SUCCESS', 'FAILURE', 'NOT_BUILT', 'SUCCESS'));
    },
    [
      ['[null, null, null, null, null]'],
      ['[1, 1, null, 1, 1]', '[SUCCESS, v1, <b>, 版 1, 2, true, true]'],
      ['[2, 1, 2, 1, 2]', '[FAILURE, v2, <b>&, 版 2, 3, true, true]'],
      ['[3, 1, 2, 3, 2]', '[NOT_BUILT, v3, <b>&\u001b, 版 3, 4, true, true]'],
    ],
  );

  twin(
    'runs post { changed, fixed, regression } by the build before',
    async (side) => {
      const job = side.name('post');
      const post = ['changed', 'fixed', 'regression'].map((name) => `${name} { echo 'seen ${name}' }`).join('\n');
      const script = `pipeline { agent none
        stages { stage('end') { steps { script { currentBuild.result = params.AS } } } }
        post { ${post} } }`;
      await side.save(job, pipeline(script, parameters('AS')));
      return inTurn(side, job, endingAs('SUCCESS', 'SUCCESS', 'FAILURE', 'SUCCESS', 'SUCCESS'));
    },
    [['changed'], [], ['changed', 'regression'], ['changed', 'fixed'], []],
  );

  twin(
    'runs a stage when { changeset } on a controller that has never built the job',
    async (side) => {
      const [job, { url, push, named }] = [side.name('migrate'), await namedCommits()];
      const Jenkinsfile = `pipeline { agent any
        stages {
          stage('say') { steps { echo "seen \${env.GIT_PREVIOUS_COMMIT} \${currentBuild.changeSets.collect { it.items.toList().collect { it.commitId } }}" } }
          stage('migrate') { when { changeset 'db/**' }; steps { echo 'seen migration' } }
        } }`;
      await side.save(job, scmPipeline(url));
      const changes = [{ Jenkinsfile }, { 'db/1.sql': 'x' }, { 'readme.md': 'x' }];
      return named(await inTurn(side, job, [{}, {}, {}], (index) => push(changes[index])));
    },
    [['null []'], ['c1 [[c2]]', 'migration'], ['c2 [[c3]]']],
  );

  describe.each([
    ['in a shallow clone', "[$class: 'CloneOption', shallow: true, depth: 1]"],
    ['after a forced push', ''],
    [
      'after a merge that the build before made',
      `[$class: 'UserIdentity', name: 'ci', email: 'ci@example.com'],
        [$class: 'PreBuildMerge', options: [mergeRemote: 'origin', mergeTarget: 'base', fastForwardMode: 'NO_FF']]`,
    ],
  ])('%s', (where, extensions) =>
    twin(
      `runs a stage when { changeset } ${where}`,
      async (side) => {
        const [job, { url, push, git: inside, named }] = [side.name('lacking'), await namedCommits()];
        const script = `pipeline { agent any
          stages {
            stage('get') { steps {
              checkout([$class: 'GitSCM', userRemoteConfigs: [[url: '${url}']], branches: [[name: '*/main']], extensions: [${extensions}]])
              echo "seen \${currentBuild.changeSets.collectMany { it.items.toList().findAll { it.affectedPaths }.collect { it.commitId } }}"
            } }
            stage('migrate') { when { changeset 'db/**' }; steps { echo 'seen migration' } }
          } }`;
        await side.save(job, pipeline(script));
        push({ 'readme.md': 'x' });
        inside('branch', 'base');
        const seen = await inTurn(side, job, [{}, {}], (index) => {
          if (index === 1 && !extensions) inside('reset', '--hard', 'base');
          push({ [index ? 'db/1.sql' : 'other']: 'x' });
        });
        return named(seen);
      },
      [['[]'], ['[c3]', 'migration']],
    ),
  );

  twin(
    'lets a script walk back further than the builds that it starts with',
    async (side) => {
      const job = side.name('far');
      const script = `env.TO = params.TO
        if (params.TO != 'look') return
        def b = currentBuild.previousBuild
        while (b && b.buildVariables.TO != 'prod') b = b.previousBuild
        echo "seen \${b?.number} \${b?.previousSuccessfulBuild?.number}"`;
      await side.save(job, pipeline(script, parameters('TO')));
      const runs = [];
      for (let number = 1; number <= 23; number++)
        runs.push(await side.start(job, { TO: number === 2 ? 'prod' : `test ${number}` }, { on: 0 }));
      for (const run of runs) await run.ended();
      return (await side.start(job, { TO: 'look' }, { on: 1 })).seen();
    },
    ['2 1'],
  );

  twin(
    'shows the changes and values of a build that still runs, and those too large for a record',
    async (side) => {
      const [job, { url, push, named }] = [side.name('whole'), await namedCommits()];
      const script = `node { git url: '${url}', branch: 'main' }
        if (currentBuild.number == 2) { env.LARGE = 'x'.padRight(1200000); currentBuild.description = 'second'; input id: 'Go', message: 'Go?' }
        if (currentBuild.number < 3) return
        def b = currentBuild
        while (b.number > 2) b = b.previousBuild
        echo "seen \${[b.result, b.description, b.buildVariables.LARGE.length(), b.changeSets.collectMany { it.items.toList().collect { it.commitId } }]}"`;
      await side.save(job, pipeline(script));
      await inTurn(side, job, [{}], () => push());
      push({ 'db/1.sql': 'x' });
      const second = await side.start(job, {}, { on: 1 });
      await second.reaches('Go?');
      const during = await (await side.start(job, {}, { on: 0 })).seen();
      await answerAsAlice(side, job, second, 'proceed');
      await second.ended();
      return named([during, await (await side.start(job, {}, { on: 0 })).seen()]);
    },
    [['[null, second, 1200000, [c2]]'], ['[SUCCESS, second, 1200000, [c2]]']],
  );

  twin(
    'lets a script gather the changes since the last success',
    async (side) => {
      const [job, { url, push, named }] = [side.name('notes'), await namedCommits()];
      const script = `@NonCPS def changesOf(build) {
          build.changeSets.collectMany { it.items.toList().collect { [it.commitId, it.msg.length(), it.author.id, it.affectedPaths.join(',')] } }
        }
        node { echo "seen \${git(url: '${url}', branch: 'main').GIT_PREVIOUS_SUCCESSFUL_COMMIT}" }
        for (def b = currentBuild.previousBuild; b && b.result != 'SUCCESS'; b = b.previousBuild) echo "seen \${changesOf(b)}"
        currentBuild.result = params.AS`;
      await side.save(job, pipeline(script, parameters('AS')));
      const values = endingAs('SUCCESS', 'FAILURE', 'FAILURE', 'SUCCESS');
      return named((await inTurn(side, job, values, (index) => push({ [`dir/file ${index + 1}`]: 'x' }))).at(-1));
    },
    ['c1', '[[c3, 8, test, dir/file 3]]', '[[c2, 8, test, dir/file 2]]'],
  );

  twin(
    'gives a freestyle job GIT_PREVIOUS_* for each of its branches',
    async (side) => {
      const [job, { url, push, named }] = [side.name('branches'), await namedCommits()];
      await side.save(job, freestyle(`${GIT_VARIABLES}\nexit $AS`, parameters('AS', 'ON') + git(url, '*/${ON}')));
      const values = [
        { ON: 'main', AS: 0 },
        { ON: 'main', AS: 1 },
        { ON: 'dev', AS: 1 },
        { ON: 'main', AS: 0 },
        { ON: 'dev', AS: 0 },
      ];
      return named((await inTurn(side, job, values, () => push())).flat());
    },
    ['1 c1 - -', '2 c2 c1 c1', '3 c3 - -', '4 c4 c2 c1', '5 c5 c3 c3'],
  );

  twin(
    'mails that a job is back to normal',
    async (side) => {
      const [job, { address, mails }] = [side.name('mails'), await startMailServer()];
      const [host, port] = address.split(':');
      for (const jenkins of side.controllers)
        await jenkins.script(`hudson.tasks.Mailer.descriptor().with { smtpHost = '${host}'; smtpPort = '${port}' }`);
      const mailer =
        '<publishers><hudson.tasks.Mailer><recipients>team@example.com</recipients></hudson.tasks.Mailer></publishers>';
      await side.save(job, freestyle('exit $AS', parameters('AS') + mailer));
      await inTurn(side, job, endingAs('0', '1', '0', '0'));
      return mails.map(({ headers }) => headers.find((line) => line.startsWith('Subject')));
    },
    ['Subject: Build failed in Jenkins: mails #2', 'Subject: Jenkins build is back to normal : mails #3'],
  );

  twin(
    "gives a matrix's configurations their own earlier runs",
    async (side) => {
      const [job, { url, push, named }] = [side.name('matrix'), await namedCommits()];
      await side.save(job, matrix(`${GIT_VARIABLES}\ntest $OS != "$FAILS"`, parameters('FAILS') + git(url, '*/main')));
      await inTurn(side, job, [{ FAILS: '' }, { FAILS: 'b' }, { FAILS: '' }], () => push());
      const logs = (OS: string) => side.controllers.map((it) => readOn(it, `${jobPath(job)}/OS=${OS}/3/consoleText`));
      const seenBy = async (OS: string) => /^seen (.*)/m.exec((await Promise.all(logs(OS))).join('\n'))?.[1];
      return named([await seenBy('a'), await seenBy('b')]);
    },
    ['3 c3 c2 c2', '3 c3 c2 c1'],
  );

  twin(
    'shows a running build the start and the end of its neighbours',
    async (side) => {
      const job = side.name('overlap');
      const script = `def b = currentBuild
        if (b.number == 1) {
          echo 'begun'
          waitUntil(quiet: true) { b.nextBuild != null }
          input id: 'Go', message: 'Go?'
          echo "seen \${b.nextBuild.number} \${b.nextBuild.result}"
          error 'fails'
        }
        echo "seen \${[b.previousBuild.number, b.previousBuild.result, b.previousBuildInProgress?.number, b.previousCompletedBuild]}"
        waitUntil(quiet: true) { b.previousCompletedBuild != null }
        echo "seen \${[b.previousBuild.result, b.previousBuildInProgress]}"`;
      await side.save(job, pipeline(script));
      const first = await side.start(job);
      await first.reaches('begun');
      const second = await side.start(job);
      await second.reaches('seen [');
      await answerAsAlice(side, job, first, 'proceed');
      return [await first.seen(), await second.seen()];
    },
    [['2 null'], ['[1, null, 1, null]', '[FAILURE, null]']],
  );

  twin(
    'holds a freestyle build at a checkpoint until the build before it has ended',
    async (side) => {
      const job = side.name('checkpoint');
      // Many older recorders wait like this. A build's listener can too.
      for (const jenkins of side.controllers)
        await jenkins.script(`hudson.model.listeners.RunListener.all().add(new hudson.model.listeners.RunListener<Run>(Run) {
          void onStarted(Run run, TaskListener listener) { if (run.parent.name == '${job}') CheckPoint.COMPLETED.block(listener, 'It') }
        })`);
      const plugin = '<publishers><hudson.tasks.Mailer><recipients/></hudson.tasks.Mailer></publishers>';
      await side.save(job, freestyle('echo begun; sleep $T', CONCURRENT + parameters('T') + plugin));
      const first = await side.start(job, { T: 600 });
      await first.reaches('begun');
      const second = await side.start(job, { T: 0 });
      await second.reaches('waiting for a checkpoint');
      await first.stop();
      return [await first.ended(), await second.ended(), /^It is waiting.*/m.exec(await second.log())?.[0]];
    },
    ['ABORTED', 'SUCCESS', 'It is waiting for a checkpoint on checkpoint #1'],
  );

  twin(
    'gives true causes, down a chain of a trigger and a build step',
    async (side) => {
      const [top, middle, bottom] = ['top', 'middle', 'bottom'].map(side.name);
      const report = `echo "seen \${currentBuild.getBuildCauses().collect { it._class.replaceAll('.*[.$]', '') }} \${currentBuild.upstreamBuilds*.fullDisplayName}"`;
      const stage = (cause: string) =>
        `stage('${cause}') { when { triggeredBy '${cause}' }; steps { echo 'seen ${cause}' } }`;
      const stages = ['UpstreamCause', 'BuildUpstreamCause', 'UserIdCause', 'RemoteCause'].map(stage).join('\n');
      const script = (last: string) =>
        pipeline(
          `pipeline { agent none\nstages {\n${stages}\nstage('last') { steps { ${report}\n${last} } } } }`,
          '<quietPeriod>0</quietPeriod>',
        );
      await side.save(bottom, script(''), { on: 0 });
      const upstream = `<jenkins.triggers.ReverseBuildTrigger><spec/><upstreamProjects>${top}</upstreamProjects></jenkins.triggers.ReverseBuildTrigger>`;
      const property = 'org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty';
      await side.save(top, freestyle('true'), { on: 0 });
      await side.save(
        middle,
        script(`build '${bottom}'`).replace(
          '<quietPeriod>',
          `<properties><${property}><triggers>${upstream}</triggers></${property}></properties>$&`,
        ),
        { on: 1 },
      );
      await side.start(top);
      const seen = [await (await side.find(middle, 1)).seen(), await (await side.find(bottom, 1)).seen()];
      const started = (await (await side.find(bottom, 1)).log()).match(/^ *Started by (upstream .*|user)/gm);
      return [...seen, started, await (await side.start(bottom)).seen()];
    },
    [
      ['UpstreamCause', '[UpstreamCause] [top #1]'],
      ['BuildUpstreamCause', '[BuildUpstreamCause] [middle #1, top #1]'],
      [
        'Started by upstream project "middle" build number 1',
        ' Started by upstream project "top" build number 1',
        '  Started by user',
      ],
      ['UserIdCause', '[UserIdCause] []'],
    ],
  );

  twin(
    "gives a parent its freestyle child's variables",
    async (side) => {
      const [parent, child, { url, push, named }] = [side.name('parent'), side.name('child'), await namedCommits()];
      push();
      await side.save(
        child,
        freestyle('true', typedParameters({ String: { TO: '' }, Boolean: { DRY: '' } }) + git(url, '*/main')),
        { on: 1 },
      );
      const script = `def run = build job: '${child}', quietPeriod: 0, parameters: [string(name: 'TO', value: 'prod')]
        echo "seen \${['TO', 'DRY', 'GIT_COMMIT', 'BUILD_NUMBER', 'JOB_NAME'].collect { run.buildVariables[it] }} \${run.id}"`;
      await side.save(parent, pipeline(script), { on: 0 });
      return named(await (await side.start(parent)).seen());
    },
    ['[prod, false, c1, 1, child] 1'],
  );

  twin(
    'names who answered a gate',
    async (side) => {
      const job = side.name('gate');
      const ask =
        "input(id: 'Go', message: 'Go?', submitterParameter: 'BY', parameters: [string(name: 'TO'), booleanParam(name: 'DRY')])";
      await side.save(job, pipeline(`def answer = ${ask}\necho "seen \${[answer.BY, answer.TO, answer.DRY]}"`));
      const observed = [];
      for (const verb of ['proceed', 'abort'] as const) {
        const run = await side.start(job);
        await answerAsAlice(side, job, run, verb, { TO: '生产', DRY: true });
        observed.push([await run.ended(), await run.seen(), (await run.log()).match(/^(Approved|Rejected) by .*/gm)]);
      }
      return observed;
    },
    [
      ['SUCCESS', ['[alice, 生产, true]'], ['Approved by alice']],
      ['ABORTED', [], ['Rejected by alice']],
    ],
  );

  twin(
    "has only the job's own parameters in params",
    async (side) => {
      const [job, { url, push }] = [side.name('params'), await namedCommits()];
      push({ Jenkinsfile: 'echo "seen ${params}"' });
      await side.save(job, scmPipeline(url, { extra: parameters('TO') }));
      return inTurn(side, job, [{ TO: 'prod' }]);
    },
    [['[TO:prod]']],
  );
});
