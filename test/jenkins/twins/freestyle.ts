import { randomUUID } from 'node:crypto';
import { realRepository } from '../../stories/repositories';
import { bodyOf } from '../../support/api';
import { CONCURRENT, git, parameters, pipeline, shell, typedParameters } from '../../support/job-xml';
import {
  CURRENT_PARAMETERS,
  ofPlugin,
  PLUGIN,
  postBuildTrigger,
  predefined,
  thresholds,
  triggerStep,
} from '../../support/trigger-xml';
import { slowly } from '../real-jenkins';
import { type Side, twin, twins } from './twin';

// Parameterized Trigger. A parent is kept on one controller and its children on the other.

const project = (builders: string, extra = '') =>
  `<project><quietPeriod>0</quietPeriod>${extra}<builders>${builders}</builders></project>`;
function matrix(cells: string[], builders: string, publishers = '<publishers/>') {
  const values = cells.map((cell) => `<string>${cell}</string>`).join('');
  const axis = `<hudson.matrix.TextAxis><name>CELL</name><values>${values}</values></hudson.matrix.TextAxis>`;
  return `<matrix-project><axes>${axis}</axes><builders>${builders}</builders>${publishers}<buildWrappers/></matrix-project>`;
}
const afterwards = (...configs: Parameters<typeof postBuildTrigger>) =>
  `<publishers>${postBuildTrigger(...configs)}</publishers>`;

async function save(side: Side, name: string, xml: string, on: 0 | 1 = 1): Promise<string> {
  await side.save(side.name(name), xml, { on });
  return side.name(name);
}
const run = async (side: Side, name: string, xml: string, values?: object) =>
  side.start(await save(side, name, xml, 0), values);
const seenIn = async (side: Side, job: string, number = 1) => (await side.find(job, number)).seen();

/** Ends with the result that the parameter CODE asks for: 0 is stable, 1 failed and 2 unstable. */
const EXIT = '<hudson.tasks.Shell><command>exit $CODE</command><unstableReturn>2</unstableReturn></hudson.tasks.Shell>';
/** A job's name is part of these variables' names, with "_" for its "-". */
const SHOW_TRIGGERED = shell(
  String.raw`env | grep -E '^(LAST_)?TRIGGERED_' | sed -E 's/_t[0-9a-f]{6}//g; s/^/seen /' | LC_ALL=C sort`,
);

describe('Parameterized Trigger', () => {
  twin(
    'passes parameters from each source, and tells the next steps of the child',
    async (side) => {
      const declared = typedParameters({
        String: { OWN: '', SET: '', FILED: '', LEFT: '<defaultValue>its default</defaultValue>' },
        Boolean: { FLAG: '', WORD: '' },
        Password: { SECRET: '' },
      });
      const show = '#!/bin/sh\necho "seen $OWN|$SET|$FILED|$LEFT|$FLAG|$WORD|$UNDECLARED|$BUILD_NUMBER|${#SECRET}"';
      const child = await save(side, 'team/child', project(shell(show), declared));
      await (await side.start(child)).ended();
      const configs = [
        CURRENT_PARAMETERS,
        predefined('SET=grüße &lt;$OWN&gt;', 'WORD=TRUE', 'UNDECLARED=x', 'FILED=loses'),
        ofPlugin('FileBuildParameters', { propertiesFile: 'out.properties' }),
        ofPlugin('BooleanParameters', { configs: ofPlugin('BooleanParameterConfig', { name: 'FLAG', value: true }) }),
      ].join('');
      const steps = shell('echo FILED=filed > out.properties') + triggerStep('$TARGET', { configs, block: '' });
      const own = typedParameters({ String: { OWN: '', TARGET: '' }, Password: { SECRET: '' } });
      const values = { OWN: 'own', TARGET: side.name('child'), SECRET: 'hunter$2' };
      const parent = await run(side, 'team/parent', project(steps + SHOW_TRIGGERED, own), values);
      const seen = [await parent.seen(), await seenIn(side, child, 2)];
      const made = await side.find(child, 2);
      const shown = [await parent.log(), await made.log(), JSON.stringify(await side.api?.read(`/builds/${made.id}`))];
      return { result: await parent.ended(), seen, leaks: shown.join().includes('hunter') };
    },
    {
      result: 'SUCCESS',
      seen: [
        [
          'LAST_TRIGGERED_JOB_NAME=team_child',
          'TRIGGERED_BUILD_NUMBERS_team_child=2',
          'TRIGGERED_BUILD_NUMBER_team_child=2',
          'TRIGGERED_BUILD_RESULT_team_child=SUCCESS',
          'TRIGGERED_BUILD_RESULT_team_child_RUN_2=SUCCESS',
          'TRIGGERED_BUILD_RUN_COUNT_team_child=1',
          'TRIGGERED_JOB_NAMES=team_child',
        ],
        ['own|grüße <own>|filed|its default|true|true||2|8'],
      ],
      leaks: false,
    },
  );

  twin(
    "maps the child's result by the thresholds",
    async (side) => {
      const child = await save(side, 'child', project(EXIT, parameters('CODE')));
      const usual = thresholds({ buildStepFailure: 'FAILURE', failure: 'FAILURE', unstable: 'UNSTABLE' });
      const cases = [
        [2, usual],
        [1, usual],
        [1, thresholds({ failure: 'FAILURE' })],
        [1, thresholds({})],
      ] as const;
      const outcomes = [];
      for (const [index, [code, block]] of cases.entries()) {
        const steps = triggerStep(child, { configs: predefined(`CODE=${code}`), block }) + shell('echo seen next');
        const parent = await run(side, `parent${index}`, project(steps));
        outcomes.push([await parent.ended(), ...(await parent.seen())]);
      }
      return outcomes;
    },
    [['UNSTABLE', 'next'], ['FAILURE'], ['FAILURE', 'next'], ['SUCCESS', 'next']],
  );

  twin(
    "starts all of a factory's builds before it waits for any",
    async (side) => {
      // Each build ends only when all three have begun.
      const meet = 'mkdir -p ../met-$JOB_NAME/$N; until [ $(ls ../met-$JOB_NAME | wc -l) = 3 ]; do sleep 0.1; done';
      const child = await save(side, 'child', project(shell(`${meet}; echo seen $N`), CONCURRENT + parameters('N')));
      const counter = { from: 10, to: 30, step: 10, paramExpr: 'N=$COUNT', validationFail: 'FAIL' };
      const step = triggerStep(child, {
        configFactories: ofPlugin('CounterBuildParameterFactory', counter),
        block: '',
      });
      const count = shell(String.raw`env | sed -n 's/^TRIGGERED_BUILD_RUN_COUNT_.*=/seen /p'`);
      const parent = await run(side, 'parent', project(step + count));
      const children = await Promise.all([1, 2, 3].map((number) => seenIn(side, child, number)));
      return [await parent.ended(), await parent.seen(), children.flat().sort()];
    },
    ['SUCCESS', ['3'], ['10', '20', '30']],
  );

  twin(
    "goes on without waiting, skips a disabled job, and fails for one that doesn't exist",
    async (side) => {
      const child = await save(side, 'child', project(shell('echo begun; sleep 600')));
      const off = await save(side, 'off', project('', '<disabled>true</disabled>'));
      const noFile = ofPlugin('FileBuildParameters', { propertiesFile: 'none', failTriggerOnMissing: true });
      const steps = [
        triggerStep(child, { configs: noFile, block: '' }),
        triggerStep(off, { block: thresholds({ buildStepFailure: 'FAILURE' }) }),
        triggerStep(child),
        SHOW_TRIGGERED,
        triggerStep('nowhere'),
        shell('echo seen too far'),
      ];
      const parent = await run(side, 'parent', project(steps.join('')));
      const result = await parent.ended();
      const made = await side.find(child, 1);
      await made.reaches('begun');
      await made.stop();
      return [result, await parent.seen(), (await parent.log()).includes("can't be resolved:\n > nowhere")];
    },
    ['FAILURE', ['LAST_TRIGGERED_JOB_NAME=child'], true],
  );

  twin(
    'triggers after the build by its final result',
    async (side) => {
      const conditions = ['SUCCESS', 'UNSTABLE_OR_WORSE', 'FAILED', 'ALWAYS'];
      const xml = project(shell('echo seen $CODE'), parameters('CODE'));
      const children = await Promise.all(conditions.map((condition) => save(side, condition, xml)));
      const configs = conditions.map((condition, at) => ({
        projects: children[at],
        condition,
        configs: CURRENT_PARAMETERS,
      }));
      const parent = await save(side, 'parent', project(EXIT, parameters('CODE') + afterwards(...configs)), 0);
      const results = [];
      for (const [index, CODE] of ['2', '0', '1'].entries()) {
        results.push(await (await side.start(parent, { CODE })).ended());
        await seenIn(side, children[3], index + 1);
      }
      const firstTwo = async (job: string) => [...(await seenIn(side, job, 1)), ...(await seenIn(side, job, 2))];
      const [stable, worse, failed, always] = children;
      return [
        results,
        await seenIn(side, stable),
        await firstTwo(worse),
        await seenIn(side, failed),
        await firstTwo(always),
      ];
    },
    [['UNSTABLE', 'SUCCESS', 'FAILURE'], ['0'], ['2', '1'], ['1'], ['2', '0']],
  );

  twin(
    'triggers without parameters only a Pipeline, or when told to, and also after an abort',
    async (side) => {
      const [left, told] = await Promise.all(['left', 'told'].map((name) => save(side, name, project(''))));
      const script = await save(side, 'script', pipeline('echo "ran"', '<quietPeriod>0</quietPeriod>'));
      const always = { condition: 'ALWAYS', configs: CURRENT_PARAMETERS };
      const after = afterwards(
        { ...always, projects: `${left}, nowhere` },
        { ...always, projects: told, triggerWithNoParameters: true },
        { ...always, projects: script },
      );
      const parent = await run(side, 'parent', project(shell('echo begun; sleep 600'), after));
      await parent.reaches('begun');
      await parent.stop();
      const results = [await parent.ended()];
      for (const job of [told, script]) results.push(await (await side.find(job, 1)).ended());
      return [results, await (await side.start(left)).number()];
    },
    [['ABORTED', 'SUCCESS', 'SUCCESS'], 1],
  );

  twin(
    "gives a post-build child its parent's artifacts",
    async (side) => {
      const [plugin, parent] = ['hudson.plugins.copyartifact', side.name('parent')];
      const copies = ['Triggered', 'Status', 'Specific'].map(
        (kind) => `<${plugin}.CopyArtifact><project>${parent}</project><filter></filter><target>${kind}</target>
          <selector class="${plugin}.${kind}BuildSelector">${kind === 'Specific' ? '<buildNumber>$FROM</buildNumber>' : ''}</selector>
        </${plugin}.CopyArtifact>`,
      );
      const child = await save(
        side,
        'child',
        project(copies.join('') + shell('echo seen $(cat */n)'), parameters('FROM')),
      );
      const after = afterwards({ projects: child, condition: 'SUCCESS', configs: predefined('FROM=$BUILD_NUMBER') });
      const archiver = '<hudson.tasks.ArtifactArchiver><artifacts>n</artifacts></hudson.tasks.ArtifactArchiver>';
      await save(
        side,
        'parent',
        project(shell('echo $BUILD_NUMBER > n'), after.replace('</publishers>', `${archiver}$&`)),
        0,
      );
      const seen = [];
      for (const number of [1, 2]) {
        await side.start(parent);
        seen.push(...(await seenIn(side, child, number)));
      }
      return seen;
    },
    ['1 1 1', '2 2 2'],
  );

  twin(
    "triggers from each of a matrix's configurations, and once after them all",
    async (side) => {
      const xml = project(shell('echo seen $FROM'), parameters('FROM'));
      const [each, last] = await Promise.all(['each', 'last'].map((name) => save(side, name, xml)));
      const step = triggerStep(each, { configs: predefined('FROM=$CELL'), block: thresholds({ failure: 'FAILURE' }) });
      const after = afterwards({ projects: last, condition: 'SUCCESS', configs: predefined('FROM=all') });
      const result = await (await run(side, 'matrix', matrix(['x', 'y'], step, after))).ended();
      const cells = await Promise.all([1, 2].map((number) => seenIn(side, each, number)));
      return [result, cells.flat().sort(), await seenIn(side, last), await (await side.start(last)).number()];
    },
    ['SUCCESS', ['x', 'y'], ['all'], 2],
  );
});

describe('Parameterized Trigger on the fleet', () => {
  const policy = { warmUp: 0, requires: { labels: 'twin-a' } };
  async function submit(xml: string, more = {}) {
    const name = `parent-${randomUUID()}`;
    await twins.api.saveJob(name, xml, { ...policy, ...more });
    return twins.api.submit(name);
  }
  async function saveChild(xml: string) {
    const job = `child-${randomUUID()}`;
    await twins.api.saveJob(job, xml, policy);
    return { job, builds: async () => (await twins.api.read(`/builds?job=${job}`)).items };
  }
  const ended = ({ id }: { id: number }) =>
    slowly(async () => {
      const build = await twins.api.read(`/builds/${id}`);
      return build.finishedAt && build;
    });

  // The plugin itself cancels only a child that is still queued.
  it('aborts the children that an aborted parent waits for, running or queued', async () => {
    const child = await saveChild(project(shell('sleep 600')));
    const parent = await submit(project(triggerStep(`${child.job},${child.job}`, { block: '' })));
    await slowly(async () => (await child.builds()).map((it) => it.status).join() === 'queued,running');
    await twins.api.cancel(parent);
    const children = await Promise.all((await child.builds()).map(ended));
    expect(children.map((it) => it.status)).toEqual(['aborted', 'aborted']);
  });

  // One Jenkins would wait for ever.
  it('ends a matrix whose configurations hold every executor that their children could have', async () => {
    const child = await saveChild(project(''));
    const parent = await ended(await submit(matrix(['v', 'w', 'x', 'y'], triggerStep(child.job, { block: '' }))));
    expect([parent, ...(await child.builds())].map((it) => it.status)).toEqual(Array(5).fill('succeeded'));
  });

  it('passes none of its own parameters, and places a downstream build when its parent has ended', async () => {
    // This job would take the parent's number, if that were passed.
    const child = await saveChild(project('', parameters('BUILD_NUMBER', 'A')));
    const configs = CURRENT_PARAMETERS + predefined('A=1');
    const parent = await ended(
      await submit(project('', afterwards({ projects: child.job, condition: 'SUCCESS', configs }))),
    );
    const made = await ended((await child.builds())[0]);
    expect(made).toMatchObject({ status: 'succeeded', parameters: { A: '1' } });
    expect(made.parameters.BUILD_NUMBER ?? '').toBe('');
    expect(made.startedAt >= parent.finishedAt).toBe(true);
  });

  it('passes a secret text on as a password', async () => {
    const child = await saveChild(project('', parameters('KEY')));
    const own = typedParameters({ String: { KEY: '<defaultValue>hunter2</defaultValue>' } });
    const step = triggerStep(child.job, { configs: CURRENT_PARAMETERS, block: '' });
    await ended(await submit(project(step, own), { secretParameters: ['KEY'] }));
    const [{ id }] = await child.builds();
    expect((await twins.api.read(`/builds/${id}`)).parameters).toEqual({ KEY: '********' });
  });

  it("starts no post-build child whose condition its parent's last failure undoes", async () => {
    const [deploy, cleanUp] = [await saveChild(project('')), await saveChild(project(''))];
    const choices = '<choices><string>a</string></choices>';
    const picky = await saveChild(project('', typedParameters({ Choice: { A: choices } })));
    const configs = predefined('A=b');
    const after = afterwards(
      { projects: deploy.job, condition: 'SUCCESS', configs },
      { projects: cleanUp.job, condition: 'ALWAYS', configs },
      { projects: picky.job, condition: 'SUCCESS', configs },
    );
    expect(await ended(await submit(project('', after)))).toMatchObject({ status: 'failed' });
    const reason = expect.stringContaining('then ended as failed');
    expect(await ended((await deploy.builds())[0])).toMatchObject({ status: 'aborted', startedAt: null, reason });
    expect(await ended((await cleanUp.builds())[0])).toMatchObject({ status: 'succeeded' });
  });

  it("pins a child and its rebuild to a passed Git commit, and fails for one that doesn't build its branch", async () => {
    const { url, push } = await realRepository();
    const commit = push();
    const parent = await submit(project(shell('echo begun; sleep 600') + triggerStep('never'), git(url, '*/main')));
    await slowly(async () => (await twins.api.log(parent)).includes('\nbegun'));
    push();
    // The git plugin's source of this parameter is optional, so the hook is given the action that it makes.
    const passTo = async (xml: string) => {
      const child = await saveChild(xml);
      const printed = await twins.controllers[0].script(`def build = Jenkins.get().getItem('${parent.job}').lastBuild
        def action = new hudson.plugins.git.RevisionParameterAction(build.getAction(hudson.plugins.git.util.BuildData).lastBuiltRevision, false)
        def shared = Jenkins.get().servletContext.getAttribute('jsched.hook').shared
        def triggers = shared['builder ${PLUGIN}.TriggerBuilder'].getClass().classLoader.loadClass('JschedTriggers').newInstance(build: build)
        def given = triggers.givenBy([new Expando(getAction: { run, listener -> action })]) + [job: '${child.job}', wait: false]
        try { shared.ask(build, TaskListener.NULL, 'build', given) { state, value -> true } } catch (hudson.AbortException failure) { print failure.message }`);
      return (await child.builds())[0] ?? printed;
    };
    const same = await passTo(project(shell('echo "on $GIT_BRANCH."'), git(url, '*/main')));
    const rebuild = bodyOf(await twins.api.post(`/builds/${same.id}/rebuild`), 202);
    for (const build of [same, rebuild]) {
      expect(await ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ commit }] });
      expect(await twins.api.log(build)).toContain('on origin/main.');
    }
    expect(await ended(await passTo(project('')))).toMatchObject({ status: 'succeeded' });
    expect(await passTo(project('', git(url, '*/dev')))).toContain("doesn't build that commit's branch");
    expect(await passTo(pipeline(''))).toContain("can't be passed through to the Pipeline");
    expect(await twins.api.log(parent)).not.toContain('special launcher');
    await twins.api.cancel(parent);
  });

  it('fails with the cure for a source whose plugin is missing, in a step and after the build', async () => {
    const [configs, cure] = ['<no.such.Parameters/>', 'lacks the plugin for no.such.Parameters'];
    const child = await saveChild(project(''));
    const after = afterwards({ projects: child.job, condition: 'SUCCESS', configs });
    for (const xml of [project(triggerStep(child.job, { configs })), project('', after)]) {
      const parent = await ended(await submit(xml));
      expect([parent.status, await twins.api.log(parent)]).toEqual(['failed', expect.stringContaining(cure)]);
    }
    expect(await child.builds()).toEqual([]);
  });
});
