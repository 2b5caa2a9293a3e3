import { execFileSync } from 'node:child_process';
import { CREDENTIALS_TAG } from '../../../src/jenkins/job-xml/parameter-definitions';
import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { startMailServer } from '../../alerts/inboxes';
import { Cli } from '../../cli/jsched';
import { jenkinsUser } from '../../import/setup';
import { submitter } from '../../stories/inputs';
import { realRepository, scmPipeline } from '../../stories/repositories';
import { accessTo, type Api, bodyOf } from '../../support/api';
import { byHand, readOn } from '../../support/by-hand';
import { CONCURRENT, freestyle, git, parameters, pipeline, shell, typedParameters } from '../../support/job-xml';
import { slowly } from '../real-jenkins';
import { type Run, type Side, twin, twins } from './twin';

/** Runs a build with each of the values, one after the other, and gives what each saw. */
async function inTurn(side: Side, job: string, values: object[], before?: (index: number) => unknown) {
  const seen: string[][] = [];
  for (const [index, each] of values.entries()) {
    before?.(index);
    seen.push(await (await side.start(job, each)).seen());
  }
  return seen;
}

const endingAs = (...results: string[]) => results.map((AS) => ({ AS }));

/** A repository whose commits are called c1, c2 and so on in what a story returns. */
async function namedCommits() {
  const repository = await realRepository();
  const commits: string[] = [];
  return {
    url: repository.url,
    push: (files?: Record<string, string>) => commits.push(repository.push(files)),
    git: (...words: string[]) => execFileSync('git', words, { cwd: repository.url }),
    named: (seen: unknown) =>
      JSON.parse(
        commits.reduce((text, commit, index) => text.replaceAll(commit, `c${index + 1}`), JSON.stringify(seen)),
      ),
  };
}

async function registerAgain(changes: object) {
  const registration = { ...accessTo(twins.controllers[0]), capabilities: { labels: ['twin-a'] }, ...changes };
  bodyOf(await twins.api.put('/controllers/a', registration));
}

let aliceOnFleet: Api;

/** Answers a run's input step `Go` as the user alice. */
async function answerAsAlice(side: Side, job: string, run: Run, verb: 'proceed' | 'abort', values = {}) {
  if (side.api) {
    const alice = (aliceOnFleet ??= await submitter(side.api, 'alice'));
    await slowly(async () => (await alice.read(`/builds/${run.id}/inputs`)).items.length > 0);
    return alice
      .post(`/builds/${run.id}/inputs/Go/${verb}`, verb === 'proceed' ? { parameters: values } : undefined)
      .expect(204);
  }
  const [jenkins] = side.controllers;
  const token =
    await jenkins.script(`def user = User.getById('alice', false) ?: Jenkins.get().securityRealm.createAccount('alice', UUID.randomUUID().toString())
    print user.getProperty(jenkins.security.ApiTokenProperty).generateNewToken('tests').plainValue`);
  const parameter = Object.entries(values).map(([name, value]) => ({ name, value }));
  const query = new URLSearchParams({ json: JSON.stringify({ parameter }) });
  const path = `${jobPath(job)}/${await run.number()}/input/Go/${verb}?${query}`;
  await slowly(() => byHand({ url: jenkins.url, user: 'alice', token }, path).then(() => true));
}

const NUMBERS =
  'echo "seen ${[currentBuild.number, currentBuild.id, currentBuild.displayName, env.BUILD_NUMBER, env.BUILD_TAG]}"';
const GIT_VARIABLES =
  'echo "seen $BUILD_NUMBER $GIT_COMMIT ${GIT_PREVIOUS_COMMIT:--} ${GIT_PREVIOUS_SUCCESSFUL_COMMIT:--}"';

function matrix(command: string, extra: string, wrappers = '') {
  const axis =
    '<hudson.matrix.TextAxis><name>OS</name><values><string>a</string><string>b</string></values></hudson.matrix.TextAxis>';
  return `<matrix-project>${extra}<axes>${axis}</axes><builders>${shell(command)}</builders><publishers/>
    <buildWrappers>${wrappers}</buildWrappers></matrix-project>`;
}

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
      const seenBy = async (OS: string) =>
        /^seen (.*)/m.exec(await readOn(side.controllers[0], `${jobPath(job)}/OS=${OS}/3/consoleText`))?.[1];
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

describe('history on the fleet alone', () => {
  const unique = (name: string) => `${name}-${Date.now()}`;
  const on = (name: string, rest = {}) => ({ requires: { labels: `twin-${name}` }, ...rest });
  const run = async (job: string, submission: object) => {
    const build = await twins.api.submit(job, submission);
    return slowly(() => twins.api.ended(build));
  };
  const seenBy = async (build: { id: number }) => (await twins.api.log(build)).match(/(?<=^seen ).*/gm);
  const CHAIN = 'for (def b = currentBuild; b; b = b.previousBuild) echo "seen ${b.number} ${b.result}"';

  it("goes on from the source's last builds after a cut-over, and not from a trial", async () => {
    const { api, plain } = twins;
    const [job, source, { url, push, named }] = [unique('moved'), jenkinsUser(plain), await namedCommits()];
    const script = `node { def scm = git(url: '${url}', branch: 'main'); echo "seen \${scm.GIT_PREVIOUS_COMMIT} \${scm.GIT_PREVIOUS_SUCCESSFUL_COMMIT}" }
      ${CHAIN}\ncurrentBuild.result = params.AS`;
    await source.create({ [job]: pipeline(script, parameters('AS')) });
    const cli = (await Cli.of(api)).with(source.environment);
    const atSource = (AS: string) => push() && source.build(job, { action: `buildWithParameters?delay=0sec&AS=${AS}` });
    await atSource('SUCCESS');
    await cli.text(`import ${job}`);
    await atSource('FAILURE');
    push();
    for (const _ of [2, 3, 4]) await run(job, on('a', { parameters: { AS: 'UNSTABLE' } }));
    await cli.text(`cutover ${job} --force`);
    const build = await run(job, on('a', { parameters: { AS: 'SUCCESS' } }));
    expect(named(await seenBy(build))).toEqual(['c2 c1', '5 null', '2 FAILURE', '1 SUCCESS']);
  });

  it('sets aside the runs with numbers of their own, and one that was started by hand, and loses nothing', async () => {
    const { api, controllers } = twins;
    const job = unique('older');
    const archive = "node { writeFile file: 'n', text: env.BUILD_NUMBER; archiveArtifacts 'n' }";
    await api.saveJob(job, pipeline(`${CHAIN}\n${archive}\ncurrentBuild.result = params.AS`, parameters('AS')), {
      copyArtifacts: false,
      warmUp: 0,
      uses: { ignore: ['hook'] },
    });
    const loadHook = async (wanted: boolean) => {
      await registerAgain({ loadHook: wanted });
      const history = expect.objectContaining({ name: 'history', state: wanted ? 'present' : 'missing' });
      await slowly(() => api.controllerIs('a', { features: expect.arrayContaining([history]) }));
    };
    await run(job, on('b', { parameters: { AS: 'SUCCESS' } }));
    await loadHook(false);
    const older = await run(job, on('a', { parameters: { AS: 'UNSTABLE' } })).finally(() => loadHook(true));
    expect(older.attempts[0].execution.number).toBe(1);
    await jenkinsUser(controllers[0]).build(job, { action: 'buildWithParameters?delay=0sec&AS=FAILURE' });

    expect(await seenBy(await run(job, on('a', { parameters: { AS: 'SUCCESS' } })))).toEqual([
      '3 null',
      '2 UNSTABLE',
      '1 SUCCESS',
    ]);
    expect(String((await api.get(`/builds/${older.id}/artifacts/n`).buffer(true).expect(200)).body)).toBe('2');
    const { url } = (await api.read(`/builds/${older.id}`)).attempts[0].execution;
    const path = new URL(url).pathname;
    expect(await readOn(controllers[0], `${path}consoleText`)).toContain('Finished: UNSTABLE');
    expect(await readOn(controllers[0], `${path}../2/consoleText`)).toContain('Finished: FAILURE');
  });

  it('misses no commit of a job with many branches, when a lost build runs again and when one overtakes another', async () => {
    const { api, controllers } = twins;
    const [job, [jenkins], { url, push, git: inside, named }] = [unique('pinned'), controllers, await namedCommits()];
    const script = `${GIT_VARIABLES}
      grep '^commit ' "$JENKINS_HOME/jobs/$JOB_NAME/builds/$BUILD_NUMBER/changelog.xml" | sed 's/^commit/seen +/'
      test $BUILD_NUMBER != 2 || test -e again || { touch again; sleep 60; }`;
    await api.saveJob(job, freestyle(script, CONCURRENT + git(url, '**')), { onLoss: 'rerun', warmUp: 0 });
    const commit = () => [push({ file: unique('text') }), inside('branch', '-D', 'dev')];
    commit();
    await run(job, on('b'));
    commit();
    const lost = await api.submit(job, on('a'));
    await slowly(async () => (await api.read(`/builds/${lost.id}`)).attempts[0]?.commit);
    await slowly(async () => (await api.log(lost)).includes('+ sleep'));
    await jenkins.kill();
    await jenkins.boot();
    await slowly(() => api.reaches(lost, { status: 'succeeded' }));
    commit();
    const label = unique('late');
    const late = await api.submit(job, { requires: { labels: label } });
    const early = await run(job, on('b'));
    commit();
    await registerAgain({ capabilities: { labels: ['twin-a', label] } });
    await slowly(() => api.ended(late));
    commit();
    const builds = [lost, early, late, await run(job, on('b'))];
    expect(named(await Promise.all(builds.map(seenBy)))).toEqual([
      ['2 c2 c1 c1', '+ c2', '2 c2 c1 c1', '+ c2'],
      ['4 c3 c2 c2', '+ c3'],
      ['3 c4 c2 c2', '+ c4', '+ c3'],
      ['5 c5 c3 c3', '+ c5', '+ c4'],
    ]);
  });

  it("sets a matrix's run aside with those of its configurations", async () => {
    const { api, controllers } = twins;
    const [job, [jenkins]] = [unique('grid'), controllers];
    await api.saveJob(job, matrix('echo "seen $BUILD_NUMBER $BY $OS"', parameters('BY')), { warmUp: 0 });
    const { id } = await run(job, on('a', { parameters: { BY: 'fleet' } }));
    await jenkinsUser(jenkins).build(job, { action: 'buildWithParameters?delay=0sec&BY=hand' });
    await run(job, on('b', { parameters: { BY: 'fleet' } }));
    expect(await run(job, on('a', { parameters: { BY: 'fleet' } }))).toMatchObject({ id: id + 2, status: 'succeeded' });
    const jobId = /, job (\d+),/.exec((await jenkins.json(jobPath(job), 'description')).description)[1];
    const logs = [`/job/jsched-aside-${jobId}/OS=b/2`, `${jobPath(job)}/OS=b/2`, `${jobPath(job)}/OS=b/3`];
    expect(await Promise.all(logs.map((path) => readOn(jenkins, `${path}/consoleText`)))).toEqual(
      ['seen 2 hand b', 'This build is at', 'seen 3 fleet b'].map((text) => expect.stringContaining(text)),
    );
  });

  it('fails a script that reads what neither a record nor a controller has', async () => {
    const { api, controllers } = twins;
    const job = unique('gone');
    const script = `if (currentBuild.number == 1) env.LARGE = 'x'.padRight(1200000)
      else echo "seen \${currentBuild.previousBuild.buildVariables.LARGE}"`;
    await api.saveJob(job, pipeline(script), { warmUp: 0 });
    await run(job, on('a'));
    await byHand(controllers[0], `${jobPath(job)}/1/doDelete`);
    const build = await run(job, on('b'));
    expect(build.status).toBe('failed');
    expect(await api.log(build)).toContain(`can't show the variables of ${job} #1, as a no longer has its run`);
  });

  it("lends a submitter no credential of the controller's user of the same name", async () => {
    const { api, controllers } = twins;
    const [usual, other] = [unique('usual'), unique('other')];
    await controllers[0].script(`import com.cloudbees.plugins.credentials.*
      for (id in ['${usual}', '${other}']) SystemCredentialsProvider.instance.credentials <<
        new org.jenkinsci.plugins.plaincredentials.impl.StringCredentialsImpl(CredentialsScope.GLOBAL, id, '', hudson.util.Secret.fromString(id))`);
    const name = unique('namesake');
    await controllers[0].script(`Jenkins.get().securityRealm.createAccount('${name}', UUID.randomUUID().toString())`);
    const namesake = await submitter(api, name);
    const declared = parameters('KEY').replace(
      /<hudson.model.StringParameterDefinition>[^]*<\/hudson.model.StringParameterDefinition>/,
      `<${CREDENTIALS_TAG}><name>KEY</name><defaultValue>${usual}</defaultValue></${CREDENTIALS_TAG}>`,
    );
    const [plugin, use] = ['org.jenkinsci.plugins.credentialsbinding.impl', 'test -n "$S"'];
    const binding = `<${plugin}.SecretBuildWrapper><bindings><${plugin}.StringBinding>
      <credentialsId>\${KEY}</credentialsId><variable>S</variable></${plugin}.StringBinding></bindings></${plugin}.SecretBuildWrapper>`;
    const bind = `node { withCredentials([string(credentialsId: 'KEY', variable: 'S')]) { sh '${use}' } }`;
    const ask = `input id: 'Go', message: 'Go?', parameters: [credentials(name: 'KEY', defaultValue: '${usual}')]`;
    const jobs = {
      freestyle: freestyle(use, `${declared}<buildWrappers>${binding}</buildWrappers>`),
      pipeline: pipeline(bind, declared),
      matrix: matrix(use, declared, binding),
      gate: pipeline(`${ask}\n${bind}`),
    };
    const outcomes = {};
    for (const [kind, xml] of Object.entries(jobs)) {
      const job = unique(kind);
      await api.saveJob(job, xml, { warmUp: 0 });
      for (const KEY of [usual, other]) {
        const build = await namesake.submit(job, on('a', kind === 'gate' ? {} : { parameters: { KEY } }));
        if (kind === 'gate') {
          await slowly(async () => (await api.read(`/builds/${build.id}/inputs`)).items.length > 0);
          await namesake.post(`/builds/${build.id}/inputs/Go/proceed`, { parameters: { KEY } }).expect(204);
        }
        (outcomes[kind] ??= []).push((await slowly(() => api.ended(build))).status);
      }
    }
    expect(outcomes).toEqual(Object.fromEntries(Object.keys(jobs).map((kind) => [kind, ['succeeded', 'failed']])));
  });

  it('sends a build that may not run twice again after a crash, if its item provably never left the queue', async () => {
    const { api, controllers } = twins;
    const [begun, waiting, [jenkins]] = [unique('begun'), unique('waiting'), controllers];
    await jenkins.script(`hudson.model.queue.QueueTaskDispatcher.all().add(new hudson.model.queue.QueueTaskDispatcher() {
      hudson.model.queue.CauseOfBlockage canRun(hudson.model.Queue.Item item) {
        item.task.name == '${waiting}' ? new hudson.model.queue.CauseOfBlockage.BecauseNodeIsBusy(Jenkins.get()) : null
      }
    })`);
    for (const job of [begun, waiting]) await api.saveJob(job, freestyle('true'), { onLoss: 'never', warmUp: 0 });
    await run(begun, on('a'));
    const build = await api.submit(waiting, on('a'));
    await slowly(async () => JSON.stringify(await api.read(`/builds/${build.id}`)).includes('waits in the queue of a'));
    const tickets = (job: string) =>
      jenkins.script(`print new File(Jenkins.get().getItem('${job}').rootDir, 'jsched-tickets').list().size()`);
    expect([await tickets(begun), await tickets(waiting)]).toEqual(['0', '1']);
    await jenkins.kill();
    await jenkins.boot();
    expect(await slowly(() => api.ended(build))).toMatchObject({ status: 'succeeded' });
  });

  it("reruns a build under its number after a crash, and leaves the controller's own jobs alone", async () => {
    const { api, controllers } = twins;
    const [job, own, [jenkins]] = [unique('crashed'), unique('own'), controllers];
    const script = 'echo "seen $BUILD_NUMBER"; test -e again || { touch again; sleep 20; }';
    await api.saveJob(job, freestyle(script), { onLoss: 'rerun', warmUp: 0 });
    const build = await api.submit(job, on('a'));
    await slowly(async () => (await readOn(jenkins, `${jobPath(job)}/1/consoleText`)).includes('+ sleep'));
    await jenkins.kill();
    await jenkins.boot();
    const { attempts } = await slowly(() => api.reaches(build, { status: 'succeeded' }));
    expect(attempts.at(-1).execution.url).toBe(`${jenkins.url}${jobPath(job)}/1/`);

    await jenkins.script(`JenkinsLocationConfiguration.get().url = '${jenkins.url}/'`);
    const user = jenkinsUser(jenkins);
    await user.create({ [own]: pipeline('echo "seen ${currentBuild.absoluteUrl} ${env.BUILD_URL}"') });
    const url = `${jenkins.url}${jobPath(own)}/${await user.build(own)}/`;
    expect(await readOn(jenkins, `${jobPath(own)}/1/consoleText`)).toContain(`seen ${url} ${url}`);
  });

  it("reads a run's result though stubs of later builds fill the job's discarder", async () => {
    const { api } = twins;
    const job = unique('discards');
    const script = `properties([buildDiscarder(logRotator(numToKeepStr: '1'))])
      if (currentBuild.number == 1) { echo 'begun'; waitUntil(quiet: true) { currentBuild.nextBuild?.result != null }; error 'fails' }`;
    await api.saveJob(job, pipeline(script), { warmUp: 0 });
    const first = await api.submit(job, on('a'));
    await slowly(async () => (await api.log(first)).includes('begun'));
    await run(job, on('b'));
    expect(await slowly(() => api.ended(first))).toMatchObject({ status: 'failed', attempts: [{ status: 'failed' }] });
  });

  it("fetches no builds that the script's discarder would have deleted", async () => {
    const job = unique('few');
    const rule = "properties([buildDiscarder(logRotator(numToKeepStr: '2'))])";
    await twins.api.saveJob(job, pipeline(`${rule}\n${CHAIN}`), { warmUp: 0 });
    for (const name of ['b', 'a', 'a', 'a', 'a']) await run(job, on(name));
    expect(await seenBy(await run(job, on('b')))).toEqual(['6 null', '5 SUCCESS', '4 SUCCESS', '1 SUCCESS']);
  });

  it('keeps a hundred stubs of a job that no running build may have seen', async () => {
    const { api, controllers } = twins;
    const [job, [jenkins]] = [unique('pruned'), controllers];
    await api.saveJob(job, freestyle('true'), { warmUp: 0 });
    await run(job, on('a'));
    const jobId = Number(/, job (\d+),/.exec((await jenkins.json(jobPath(job), 'description')).description)[1]);
    const empty = { git: [], changelogs: [], configurations: [], causes: [], variables: {}, parameters: {}, links: {} };
    const stub = { ...empty, version: 'v', result: 'SUCCESS', startedAt: 1, durationMs: 1, log: '' };
    const ask = async (stubs: object[]) => {
      const body = JSON.stringify({ job, jobId, numbers: [], lastOfSource: 0, settle: {}, drop: [], aside: [], stubs });
      expect((await jenkins.send('/jsched-history/', { method: 'POST', body })).status).toBe(200);
      return (await jenkins.json(jobPath(job), 'allBuilds[number]')).allBuilds.map(({ number }) => number);
    };
    expect(await ask(Array.from({ length: 103 }, (_, index) => ({ ...stub, number: index + 2 })))).toHaveLength(104);
    await jenkins.script(
      `[2, 3].each { new File(Jenkins.get().getItem('${job}').buildDir, "$it/jsched.txt").lastModified = 1000 }`,
    );
    expect((await ask([])).slice(-3)).toEqual([5, 4, 1]);
  });
});
