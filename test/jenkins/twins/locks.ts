import { Cli } from '../../cli/jsched';
import { bodyOf } from '../../support/api';
import { concurrentJob, parameters, pipeline, requiredResources } from '../../support/job-xml';
import { startScheduler } from '../../support/scheduler';
import { slowly } from '../real-jenkins';
import { type Run, type Side, twin, twins } from './twin';

const WAITS = 'is not free, waiting for execution';

/** Saves and starts a Pipeline, in whose script each `@name` is a name of this story's own. */
async function start(side: Side, job: string, script: string, on: 0 | 1) {
  await side.save(side.name(job), pipeline(script.replace(/@(\w+)/g, (_, name) => side.name(name))), { on });
  return side.start(side.name(job));
}

/** A build that holds the lock until it is stopped. */
async function holder(side: Side, args: string) {
  const run = await start(side, 'holder', `lock(${args}) { echo 'inside'; sleep 600 }`, 0);
  await run.reaches('\ninside');
  return run;
}

/** Defines the resources p1, p2 and p3, with the labels `phone` and, for the last two, `arm`. */
async function definePhones(side: Pick<Side, 'name' | 'api' | 'controllers'>) {
  for (const index of [1, 2, 3]) {
    const name = side.name(`p${index}`);
    const labels = [side.name('phone'), ...(index > 1 ? [side.name('arm')] : [])];
    if (side.api) bodyOf(await side.api.put(`/resources/${name}`, { labels, properties: { PORT: `500${index}` } }));
    else {
      const manager = 'org.jenkins.plugins.lockableresources.LockableResourcesManager.get()';
      const script = `print ${manager}.createResourceWithLabelAndProperties('${name}', '${labels.join(' ')}', [PORT: '500${index}'])`;
      expect(await side.controllers[0].script(script)).toBe('true');
    }
  }
}

const pluginLines = async (run: Run) =>
  (await run.log()).match(/^(Trying to acquire|Lock (acquired|released)|\[.*\] is not free).*/gm);

describe('lock', () => {
  twin(
    'goes to those that wait by priority and age, when its holder is stopped',
    async (side) => {
      const first = await holder(side, "'@db'");
      const options = {
        old: '',
        young: '',
        urgent: ', priority: 5',
        gone: ', priority: 9',
        last: ', inversePrecedence: true',
      };
      const waiters: [string, Run][] = [];
      for (const [job, more] of Object.entries(options)) {
        const script = `lock(resource: '@db'${more}) { echo "seen \${new Date().time}"; sleep time: 100, unit: 'MILLISECONDS'; echo "seen \${new Date().time}" }`;
        const run = await start(side, job, script, waiters.length % 2 ? 0 : 1);
        await run.reaches(WAITS);
        if (job === 'gone') await run.stop().then(run.ended);
        else waiters.push([job, run]);
      }
      await first.stop();
      const times = await Promise.all(
        waiters.map(async ([job, run]) => (await run.seen()).map((at) => ({ job, at: Number(at) }))),
      );
      const order = times.flat().sort((a, b) => a.at - b.at);
      return [await first.ended(), order.map(({ job }) => job).join(' '), await pluginLines(waiters[2][1])];
    },
    [
      'ABORTED',
      'last last urgent urgent old old young young',
      [
        'Trying to acquire lock on [Resource: db, Priority: 5]',
        '[Resource: db, Priority: 5] is not free, waiting for execution ...',
        'Lock acquired on [Resource: db, Priority: 5]',
        'Lock released on resource [Resource: db, Priority: 5]',
      ],
    ],
  );

  twin(
    'takes resources by label, quantity and extra, and names them in its variable',
    async (side) => {
      await definePhones(side);
      const first = await holder(side, "label: '@phone', quantity: 1");
      const run = await start(
        side,
        'taker',
        `lock(label: '@phone', quantity: '2', variable: 'R') { echo "seen $R $R0 $R1 $R1_PORT" }
        echo "seen after \${env.R}"
        lock(label: '@phone && @arm', variable: 'R', extra: [[resource: '@db']]) { node { sh 'echo "seen $R $R2"' } }
        echo "seen \${lock(extra: [[resource: '@p3'], [label: '@arm', quantity: 1]], variable: 'R') { env.R }}"
        lock(label: '@phone', variable: 'R') { echo "seen $R" }`,
        1,
      );
      await run.reaches(WAITS);
      await first.stop();
      return [await run.seen(), await run.ended()];
    },
    [['p2,p3 p2 p3 5003', 'after null', 'p2,p3,db db', 'p3', 'p1,p2,p3'], 'SUCCESS'],
  );

  twin(
    'skips or times out while another holds it, and not after its own release',
    async (side) => {
      const first = await holder(side, "resource: '@db', reason: 'a test'");
      const run = await start(
        side,
        'skipper',
        `echo "seen \${lock(resource: '@db', skipIfLocked: true) { echo 'seen inside' }}"
        try { lock(resource: '@db', timeoutForAllocateResource: 1, timeoutUnit: 'SECONDS') { echo 'seen inside' } }
        catch (error) { echo "seen \${error.message}" }
        try { timeout(time: 1, unit: 'SECONDS') { lock('@db') { echo 'seen inside' } } } catch (error) { echo 'seen interrupted' }
        try { lock('@own') { error 'broken' } } catch (error) { echo "seen \${error.message}" }
        lock(resource: '@own', skipIfLocked: true) { echo 'seen free again' }`,
        1,
      );
      const observed = [await run.seen(), await run.ended()];
      await first.stop();
      return observed;
    },
    [
      [
        'null',
        '[Resource: db] timed out waiting for resource allocation after 1 seconds',
        'interrupted',
        'broken',
        'free again',
      ],
      'SUCCESS',
    ],
  );

  twin(
    'refuses what the plugin refuses',
    async (side) => {
      const calls = [
        "label: '@none'",
        "resource: ''",
        "resource: 'a', label: 'b'",
        "resource: 'a', priority: 1, inversePrecedence: true",
      ];
      const tries = calls.map(
        (args) => `try { lock(${args}) { echo 'seen inside' } } catch (error) { echo "seen \${error.message}" }`,
      );
      const run = await start(side, 'wrong', [...tries, `lock(${calls[0]}) { }`].join('\n'), 0);
      return [await run.seen(), await run.ended()];
    },
    [
      [
        'The resource label does not exist: none.',
        'Either resource label or resource name must be specified.',
        'Resource label and resource name cannot be specified simultaneously.',
        'The "inverse precedence" option is not compatible with "queue priority" option!',
      ],
      'FAILURE',
    ],
  );

  twin(
    "holds in Declarative's options, for the Pipeline and for a stage",
    async (side) => {
      await definePhones(side);
      const first = await holder(side, "'@db'");
      const run = await start(
        side,
        'declared',
        `pipeline {
          agent none
          options { lock(label: '@arm', quantity: 1, variable: 'PHONE', resource: null) }
          stages {
            stage('skipped') { options { lock(resource: '@db', skipIfLocked: true) }; steps { echo 'seen inside' } }
            stage('waits') { options { lock('@db') }; steps { lock(resource: '@more', extra: [[resource: '@p1']]) { echo "seen $PHONE" } } }
          }
        }`,
        1,
      );
      await run.reaches(WAITS);
      const early = (await run.log()).includes('seen ');
      await first.stop();
      return [early, await run.seen(), await run.ended()];
    },
    [false, ['p2'], 'SUCCESS'],
  );

  twin(
    'keeps the branches of one build apart',
    async (side) => {
      const branch = "{ lock('@db') { echo 'seen in'; sleep time: 200, unit: 'MILLISECONDS'; echo 'seen out' } }";
      const run = await start(side, 'branches', `parallel a: ${branch}, b: ${branch}, c: ${branch}`, 0);
      return [(await run.seen()).join(' '), await run.ended()];
    },
    ['in out in out in out', 'SUCCESS'],
  );

  twin(
    "is shared with a freestyle job's resources, which steps go before",
    async (side) => {
      await definePhones(side);
      const fields = { labelName: '${KIND}', resourceNumber: 2, resourceNamesVar: 'R' };
      const script = 'echo "seen $R $R1 $R1_PORT"; sleep 600';
      await side.save(side.name('plain'), concurrentJob(script, requiredResources(fields, parameters('KIND'))), {
        on: 1,
      });
      const first = await holder(side, "'@p2'");
      const plain = await side.start(side.name('plain'), { KIND: side.name('arm') }, { queued: true });
      const step = await start(side, 'step', "lock('@p2') { echo 'seen the step' }", 0);
      await step.reaches(WAITS);
      await first.stop();
      const before = await step.seen();
      await plain.reaches('\nseen ');
      const skipper = await start(
        side,
        'skipper',
        "lock(resource: '@p3', skipIfLocked: true) { echo 'seen inside' }",
        0,
      );
      const next = await start(side, 'next', "lock('@p3') { echo 'seen the next' }", 0);
      await next.reaches(WAITS);
      const skipped = await skipper.seen();
      await plain.stop();
      return [before, await plain.seen(), skipped, await next.seen()];
    },
    [['the step'], ['p2,p3 p3 5003'], [], ['the next']],
  );

  it('fails what the fleet cannot honour, and a block whose lock is freed by hand', async () => {
    const { api } = twins;
    const name = `by-hand-${Date.now()}`;
    const script = `try { lock(resource: 'a', fair: true) { } } catch (error) { echo error.message }
      try { updateLock(resource: 'a', addLabels: 'b') } catch (error) { echo error.message }
      lock('${name}') { try { echo 'inside'; sleep 600 } catch (error) { echo 'caught' } }
      echo 'went on'`;
    await api.saveJob(name, pipeline(script), { warmUp: 0 });
    const build = await api.submit(name);
    await slowly(async () => (await api.log(build)).includes('\ninside'));
    bodyOf(await api.post(`/locks/${name}/free`, { force: true }));
    await slowly(async () => (await api.read(`/builds/${build.id}`)).finishedAt);
    expect(await api.read(`/builds/${build.id}`)).toMatchObject({ status: 'failed' });
    const log = await api.log(build);
    expect(log).toMatch(/lock has no argument fair[^]*updateLock can't change[^]*was freed by hand[^]*\ncaught/);
    expect(log).not.toContain('went on');
  });

  it("has its resources imported from the plugin's API", async () => {
    const { plain } = twins;
    const name = (it: string) => `${it}-${process.pid}`;
    await definePhones({ name, controllers: [plain] });
    const api = await startScheduler();
    const cli = (await Cli.of(api)).with({ JENKINS_URL: plain.url, JENKINS_USER: 'admin', JENKINS_TOKEN: plain.token });
    await plain.send(`/createItem?name=${name('job')}`, {
      method: 'POST',
      body: '<project/>',
      headers: { 'content-type': 'application/xml' },
    });
    await cli.text(`import ${name('job')}`);
    expect(await api.read(`/resources/${name('p2')}`)).toMatchObject({
      labels: [name('phone'), name('arm')],
      properties: { PORT: '5002' },
    });
  });
});
