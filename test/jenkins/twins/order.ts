import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { realRepository } from '../../stories/repositories';
import { temporaryFolder } from '../../support/cleanup';
import { concurrentJob, freestyle, git, parameters, pipeline } from '../../support/job-xml';
import {
  beside,
  BLOCK_DOWNSTREAM,
  BLOCK_UPSTREAM,
  NO_CONCURRENCY,
  noConcurrency,
  thenBuild,
  throttle,
} from '../../support/order-xml';
import { slowly } from '../real-jenkins';
import { type Run, type Side, twin, twins } from './twin';

/** Builds note in one file what they do, and wait in a shell for the test to open a gate. `ME` is a build's name. */
async function stage() {
  const folder = await temporaryFolder();
  const ledger = join(folder, 'ledger');
  await writeFile(ledger, '');
  const notes = async () => (await readFile(ledger, 'utf8')).split('\n').filter(Boolean);
  const hold = (gate: string) =>
    `echo "$ME ${gate}" >> ${ledger}; while [ -d ${folder} -a ! -e "${folder}/$ME ${gate}" ]; do sleep 0.1; done`;
  return {
    notes,
    /** For a Pipeline. */
    hold: (gate: string) => `node { sh '${hold(gate)}' }`,
    /** For a freestyle job. */
    work: `${hold('starts')}; echo "$ME ends" >> ${ledger}`,
    reached: (gate: string) => slowly(async () => (await notes()).includes(gate)),
    open: (gate: string) => writeFile(join(folder, gate), ''),
  };
}
type Stage = Awaited<ReturnType<typeof stage>>;

const ME = parameters('ME');

const fromGit = (url: string) =>
  `<definition class="org.jenkinsci.plugins.workflow.cps.CpsScmFlowDefinition">${git(url, '*/main')}<scriptPath>Jenkinsfile</scriptPath></definition>`;

/** What the script has printed, and Jenkins' own lines. It prints a cause from another thread, so those come last. */
async function outcomeOf(run: Run) {
  await run.ended();
  const log = await run.log();
  const lines = log.match(/^(?:seen|Trying to pass|ERROR:|Finished:).*?(?=\r?$)/gm);
  return [...lines, ...new Set(log.match(/^Superseded by \S+/gm))];
}

const watched = (body: string) => `try { ${body} } catch (e) { echo "seen \${e}"; throw e }`;

/** A script in the sandbox can't read an interruption's causes, so this asks the controller that ran the build. */
async function causesOf({ controllers }: Side, job: string, number: number) {
  const read = (jenkins: Side['controllers'][number]) =>
    jenkins.script(`print Jenkins.get().getItemByFullName('${job}')?.getBuildByNumber(${number})
      ?.getAction(jenkins.model.InterruptedBuildAction)?.causes?.collect { it.getClass().name }?.unique()?.join() ?: ''`);
  return (await Promise.all(controllers.map(read))).join('');
}

/** Starts a build, and waits until it stands at the gate. */
async function startTo(side: Side, { reached }: Stage, job: string, gate: string, values: object = {}) {
  const run = await side.start(job, { ME: gate.split(' ')[0], ...values });
  await reached(gate);
  return run;
}

/** Starts a build, and waits until Jenkins' queue, or the scheduler, says that something other than a slot holds it back. */
async function startHeldBack(side: Side, job: string, values: object, options: { on?: 0 | 1 } = {}) {
  const run = await side.start(job, values, { ...options, queued: true });
  await slowly(async () =>
    side.api
      ? /^(throttled|related_job|group_full)$/.test((await side.api.why(run)).waiting?.reason)
      : (await side.controllers[0].json('/queue', 'items[why,task[name]]')).items.some(
          ({ task, why }) =>
            task.name === job && /Already running|stream project|matching parameters|same param/i.test(why),
        ),
  );
  return run;
}

function stateCategory({ api, controllers }: Side, name: string, maxTotal: number, maxPerNode: number) {
  if (api) return api.put(`/throttles/${name}`, { maxTotal, maxPerNode }).expect(200);
  const type = 'hudson.plugins.throttleconcurrents.ThrottleJobProperty';
  return controllers[0].script(
    `${type}.fetchDescriptor().categories.add(new ${type}.ThrottleCategory('${name}', ${maxPerNode}, ${maxTotal}, []))`,
  );
}

const MILESTONE_CAUSE = 'org.jenkinsci.plugins.pipeline.milestone.CancelledCause';
const PREVIOUS_CAUSE = `${NO_CONCURRENCY}$CancelledCause`;
const interruptedBy = (build: string) =>
  `seen org.jenkinsci.plugins.workflow.steps.FlowInterruptedException: Superseded by ${build}`;
const trying = (...ordinals: number[]) => ordinals.map((ordinal) => `Trying to pass milestone ${ordinal}`);

describe('order', () => {
  twin(
    'a milestone supersedes the older builds that are behind it, and none that is level',
    async (side) => {
      const [job, at] = [side.name('app'), await stage()];
      const script = `milestone(); ${at.hold('a')}; milestone label: 'deploy'; ${at.hold('b')}; milestone 7`;
      await side.save(job, pipeline(watched(script), ME));
      await at.open('first a');
      const first = await startTo(side, at, job, 'first b');
      const second = await startTo(side, at, job, 'second a');
      await at.open('third a');
      const third = await startTo(side, at, job, 'third b');
      await second.ended();
      await at.open('first b');
      await first.ended();
      await at.open('third b');
      return [...(await Promise.all([first, second, third].map(outcomeOf))), await causesOf(side, job, 2)];
    },
    [
      [...trying(0, 1, 7), 'Finished: SUCCESS'],
      [...trying(0), interruptedBy('app#3'), 'Finished: NOT_BUILT', 'Superseded by app#3'],
      [...trying(0, 1, 7), 'Finished: SUCCESS'],
      MILESTONE_CAUSE,
    ],
  );

  twin(
    'a Declarative build that fails after a milestone supersedes an older one that has come no further',
    async (side) => {
      const [job, at] = [side.name('app'), await stage()];
      const script = `pipeline { agent none
        stages { stage('s') { steps { milestone(ordinal: 5, label: 'x'); script { ${at.hold('a')} }; error 'broken' } } }
        post { always { echo "seen \${currentBuild.currentResult}" } } }`;
      await side.save(job, pipeline(script, ME));
      const runs = [await startTo(side, at, job, 'first a'), await startTo(side, at, job, 'second a')];
      await at.open('second a');
      return Promise.all(runs.map(outcomeOf));
    },
    [
      [...trying(5), 'seen NOT_BUILT', 'Finished: NOT_BUILT', 'Superseded by app#2'],
      [...trying(5), 'seen FAILURE', 'ERROR: broken', 'Finished: FAILURE'],
    ],
  );

  twin(
    'a milestone fails inside parallel unless it is unsafe, and with a lower ordinal',
    async (side) => {
      const job = side.name('app');
      const script = `def attempt(body) { try { body() } catch (hudson.AbortException e) { echo "seen \${e.message}" } }
        milestone 3
        attempt { milestone 3 }
        attempt { parallel a: { milestone() }, b: { sleep 2 } }
        parallel a: { milestone(ordinal: 8, unsafe: true) }, b: { sleep 2 }
        milestone 20
        milestone 10`;
      await side.save(job, pipeline(script));
      return outcomeOf(await side.start(job));
    },
    [
      ...trying(3),
      'seen Invalid ordinal 3, as the previous one was 3',
      'seen Using a milestone step inside parallel is not allowed',
      ...trying(8, 20),
      'ERROR: Invalid ordinal 10, as the previous one was 20',
      'Finished: FAILURE',
    ],
  );

  twin(
    'a milestone inside a lock keeps an older build that waits from the lock, and one that swallows that is not green',
    async (side) => {
      const [job, at] = [side.name('app'), await stage()];
      const script = `${at.hold('a')}
        try { lock('${job}') { echo 'seen deploys'; ${at.hold('b')}; milestone 1 } } catch (e) { echo 'seen swallowed' }
        ${at.hold('c')}; currentBuild.result = 'SUCCESS'`;
      await side.save(job, pipeline(script, ME));
      const first = await startTo(side, at, job, 'first a');
      await at.open('second a');
      const second = await startTo(side, at, job, 'second b');
      await Promise.all(['first a', 'first c'].map(at.open));
      await first.reaches('is not free');
      await at.open('second b');
      const older = [await first.seen(), (await outcomeOf(first)).find((line) => line.startsWith('Finished'))];
      await at.open('second c');
      return [older, [await second.seen(), await second.ended()]];
    },
    [
      [['swallowed'], 'Finished: NOT_BUILT'],
      [['deploys'], 'SUCCESS'],
    ],
  );

  for (const on of [undefined, 0] as const)
    twin(
      `abortPrevious in config.xml interrupts once, and lets the clean-up run${on === 0 ? ', on one controller' : ''}`,
      async (side) => {
        const [job, at] = [side.name('app'), await stage()];
        const script = `try { ${watched(at.hold('a'))} } finally { ${at.hold('b')}; echo 'seen cleaned up' }`;
        await side.save(job, pipeline(script, beside(ME, noConcurrency(true))), { on });
        const first = await startTo(side, at, job, 'first a');
        const second = await startTo(side, at, job, 'second a');
        await at.reached('first b');
        await Promise.all(['second a', 'second b'].map(at.open));
        await second.ended();
        await at.open('first b');
        return [await outcomeOf(first), await outcomeOf(second), await causesOf(side, job, 1)];
      },
      [
        [interruptedBy('#2'), 'seen cleaned up', 'Finished: NOT_BUILT', 'Superseded by #2'],
        ['seen cleaned up', 'Finished: SUCCESS'],
        PREVIOUS_CAUSE,
      ],
    );

  twin(
    "abortPrevious in a Jenkinsfile holds from its first build on, but not for a commit that doesn't compile",
    async (side) => {
      const [job, at, repository] = [side.name('app'), await stage(), await realRepository()];
      const Jenkinsfile = `pipeline { agent none; options { disableConcurrentBuilds(abortPrevious: true) }
        stages { stage('s') { steps { script { ${at.hold('a')} } } } } }`;
      repository.push({ Jenkinsfile });
      await side.save(job, `<flow-definition>${ME}${fromGit(repository.url)}</flow-definition>`);
      const first = await startTo(side, at, job, 'first a');
      const second = await startTo(side, at, job, 'second a');
      await first.ended();
      repository.push({ Jenkinsfile: 'pipeline {{' });
      const broken = await (await side.start(job, { ME: 'third' })).ended();
      await at.open('second a');
      return [await outcomeOf(first), await outcomeOf(second), broken];
    },
    [['Finished: NOT_BUILT', 'Superseded by #2'], ['Finished: SUCCESS'], 'FAILURE'],
  );

  twin(
    "a throttle category limits a freestyle job together with a Pipeline's throttleJobProperty",
    async (side) => {
      const [project, flow, category, at] = [side.name('project'), side.name('flow'), side.name('db'), await stage()];
      await stateCategory(side, category, 1, 0);
      await side.save(project, concurrentJob(at.work, beside(ME, throttle({ categories: [category] }))), { on: 1 });
      const script = `pipeline { agent any
        options { throttleJobProperty(categories: ['${category}'], throttleEnabled: true, throttleOption: 'category') }
        stages { stage('s') { steps { sh '${at.work}' } } } }`;
      await side.save(flow, pipeline(script, ME));
      const runs = [
        await startTo(side, at, flow, 'flow starts'),
        await startHeldBack(side, project, { ME: 'project' }),
      ];
      await Promise.all(['project starts', 'flow starts'].map(at.open));
      for (const run of runs) await run.ended();
      return at.notes();
    },
    ['flow starts', 'flow ends', 'project starts', 'project ends'],
  );

  twin(
    "a job's own throttle limits its builds in all, and those with the same parameters",
    async (side) => {
      const [job, at] = [side.name('app'), await stage()];
      const limits = { maxConcurrentTotal: 2, limitOneJobWithMatchingParams: true, paramsToUseForLimit: 'ENV' };
      await side.save(job, concurrentJob(at.work, beside(parameters('ME', 'ENV'), throttle(limits))));
      const first = await startTo(side, at, job, '1 starts', { ENV: 'prod' });
      const same = await startHeldBack(side, job, { ME: '2', ENV: 'prod' });
      await startTo(side, at, job, '3 starts', { ENV: 'test' });
      await at.open('1 starts');
      await first.ended();
      await at.reached('2 starts');
      const last = await startHeldBack(side, job, { ME: '4', ENV: 'dev' });
      await at.open('2 starts');
      await same.ended();
      await at.open('4 starts');
      await last.ended();
      const notes = await at.notes();
      await at.open('3 starts');
      return notes;
    },
    ['1 starts', '3 starts', '1 ends', '2 starts', '2 ends', '4 starts', '4 ends'],
  );

  twin(
    'a limit per node holds for a freestyle job, and not for a Pipeline',
    async (side) => {
      const [project, flow, at] = [side.name('project'), side.name('flow'), await stage()];
      const limited = beside(ME, throttle({ maxConcurrentPerNode: 1, maxConcurrentTotal: 0 }));
      await side.save(project, concurrentJob(at.work, limited), { on: 0 });
      await side.save(flow, pipeline(at.hold('a'), limited), { on: 1 });
      const flows = [await startTo(side, at, flow, 'x a'), await startTo(side, at, flow, 'y a')];
      const projects = [await startTo(side, at, project, '1 starts'), await startHeldBack(side, project, { ME: '2' })];
      await Promise.all(['x a', 'y a', '2 starts', '1 starts'].map(at.open));
      for (const run of [...flows, ...projects]) await run.ended();
      return at.notes();
    },
    ['x a', 'y a', '1 starts', '1 ends', '2 starts', '2 ends'],
  );

  twin(
    'a job waits while one builds that is upstream or downstream of it by way of another',
    async (side) => {
      const [top, middle, bottom, at] = [side.name('top'), side.name('middle'), side.name('bottom'), await stage()];
      await side.save(bottom, freestyle(at.work, ME + BLOCK_UPSTREAM), { on: 1 });
      // It fails, so that it starts nothing.
      await side.save(middle, freestyle(`ME=middle; ${at.work}; false`, thenBuild(bottom)), { on: 0 });
      await side.save(top, freestyle(`${at.work}; [ $ME = top ]`, ME + BLOCK_DOWNSTREAM + thenBuild(middle)), {
        on: 0,
      });
      await startTo(side, at, top, 'top starts');
      await startHeldBack(side, bottom, { ME: 'bottom' });
      await Promise.all(['middle starts', 'top starts'].map(at.open));
      await at.reached('bottom starts');
      const again = await startHeldBack(side, top, { ME: 'again' });
      await Promise.all(['again starts', 'bottom starts'].map(at.open));
      await again.ended();
      return at.notes();
    },
    ['top', 'middle', 'bottom', 'again'].flatMap((name) => [`${name} starts`, `${name} ends`]),
  );

  twin(
    'a job waits while one builds that would start it by Parameterized Trigger',
    async (side) => {
      const [top, bottom, at] = [side.name('top'), side.name('bottom'), await stage()];
      const plugin = 'hudson.plugins.parameterizedtrigger';
      const trigger = `<publishers><${plugin}.BuildTrigger><configs><${plugin}.BuildTriggerConfig><configs/>
        <projects>${bottom}</projects><condition>FAILED</condition></${plugin}.BuildTriggerConfig></configs>
        </${plugin}.BuildTrigger></publishers>`;
      await side.save(bottom, freestyle(at.work, ME + BLOCK_UPSTREAM), { on: 1 });
      await side.save(top, freestyle(at.work, ME + trigger), { on: 0 });
      if (!side.api) await side.controllers[0].script('Jenkins.get().rebuildDependencyGraph()');
      await startTo(side, at, top, 'top starts');
      const held = await startHeldBack(side, bottom, { ME: 'bottom' });
      await Promise.all(['bottom starts', 'top starts'].map(at.open));
      await held.ended();
      return at.notes();
    },
    ['top starts', 'top ends', 'bottom starts', 'bottom ends'],
  );

  it('a rule that a script sets late in its run holds before that run has gone much further', async () => {
    const [{ api }, job, repository] = [twins, `late-${Date.now()}`, await realRepository()];
    repository.push({
      Jenkinsfile: "sleep 30; properties([disableConcurrentBuilds()]); sleep 5; echo 'later'; sleep 600",
    });
    await api.saveJob(job, `<flow-definition>${fromGit(repository.url)}</flow-definition>`, { warmUp: 0 });
    const first = await api.submit(job);
    await slowly(async () => !(await api.read(`/jobs/${job}`)).concurrent);
    expect(await api.log(first)).not.toContain('\nlater');
    const second = await api.waitsFor(await api.submit(job), 'job_running');
    for (const build of [second, first]) await api.cancel(build);
    await api.ended(first);
  });

  it('the step throttle fails with the cure, and its body does not run', async () => {
    const job = `throttled-${Date.now()}`;
    await twins.api.saveJob(job, pipeline("throttle(['db']) { node { echo 'seen body' } }"));
    const build = await twins.api.submit(job);
    await slowly(async () => (await twins.api.read(`/builds/${build.id}`)).status === 'failed');
    const log = await twins.api.log(build);
    expect([log.includes('or throttleJobProperty for all of it'), log.includes('seen body')]).toEqual([true, false]);
  });
});
