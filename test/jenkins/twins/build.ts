import { CONCURRENT, freestyle, parameters, pipeline, typedParameters } from '../../support/job-xml';
import { libraryWith, loading } from '../library';
import { slowly } from '../real-jenkins';
import { type Side, twin, twins } from './twin';

const ENDS_AS = pipeline('echo "seen child ${params.AS}"\ncurrentBuild.result = params.AS', parameters('AS'));
const endsAs = (result: string) => `quietPeriod: 0, parameters: [string(name: 'AS', value: '${result}')]`;

/** Runs a parent on one controller, whose child, named `child` in the script, is on the other. */
async function family(side: Side, child: string, script: string) {
  await side.save(side.name('child'), child, { on: 1 });
  await side.save(side.name('parent'), pipeline(script.replaceAll("'child'", `'${side.name('child')}'`)), { on: 0 });
  return side.start(side.name('parent'));
}

describe('build', () => {
  twin(
    'returns the run of its child',
    async (side) => {
      const child = pipeline(
        "env.VERSION = '1.2 版'\ncurrentBuild.description = 'about'\necho \"seen ${env.BUILD_NUMBER}\"",
      );
      const parent = await family(
        side,
        child,
        `import org.jenkinsci.plugins.workflow.support.steps.build.RunWrapper
        build job: 'child', quietPeriod: 0
        RunWrapper run = build(job: 'child', quietPeriod: 0)
        echo "seen \${[run.number, run.result, run.projectName, run.displayName, run.description, run.buildVariables.VERSION]}"`,
      );
      const lines = async () => (await parent.log()).match(/^(Scheduling|Starting|Build ).*/gm);
      return [
        await parent.seen(),
        await parent.ended(),
        (await lines()).slice(3),
        await (await side.find(side.name('child'), 2)).seen(),
      ];
    },
    [
      ['[2, SUCCESS, child, #2, about, 1.2 版]'],
      'SUCCESS',
      ['Scheduling project: child', 'Starting building: child #2', 'Build child #2 completed: SUCCESS'],
      ['2'],
    ],
  );

  twin(
    'propagates a result, unless it is told not to',
    async (side) => {
      const parent = await family(
        side,
        ENDS_AS,
        `echo "seen \${build(job: 'child', propagate: false, ${endsAs('FAILURE')}).result}"
        try { build job: 'child', ${endsAs('FAILURE')} } catch (error) { echo "seen \${error.toString().contains("FlowInterruptedException")}" }
        build job: 'child', ${endsAs('UNSTABLE')}
        echo 'seen the end'`,
      );
      return [
        await parent.seen(),
        await parent.ended(),
        /.*propagate: false to ignore.*/.exec(await parent.log())?.[0],
      ];
    },
    [['FAILURE', 'true'], 'UNSTABLE', 'child #3 completed with status UNSTABLE (propagate: false to ignore)'],
  );

  twin(
    'passes each kind of parameter from Declarative to freestyle, and drops what is not declared',
    async (side) => {
      const declared = typedParameters({
        String: { S: '', LEFT_OUT: '<defaultValue>default</defaultValue>' },
        Text: { T: '' },
        Boolean: { B: '', FROM_TEXT: '' },
        Choice: { C: '<choices><string>x</string><string>y</string></choices>' },
        Password: { P: '' },
      });
      const script =
        'set +x; echo "seen $S|$LEFT_OUT|$(echo "$T" | wc -l)|$B|$FROM_TEXT|$C|$(printf %s "$P" | rev)|$OTHER"';
      const parent = await family(
        side,
        freestyle(script, declared),
        `pipeline { agent none
          stages { stage('s') { steps {
            build job: 'child', quietPeriod: 0, parameters: [
              string(name: 'S', value: '<a> & 中'), text(name: 'T', value: 'one\\ntwo'), booleanParam(name: 'B', value: true),
              string(name: 'FROM_TEXT', value: 'yes'), [$class: 'StringParameterValue', name: 'C', value: 'y'],
              password(name: 'P', value: 'hunter' + '2'), string(name: 'OTHER', value: 'dropped')]
          } } } }`,
      );
      await parent.ended();
      if (side.api) {
        const shown = JSON.stringify(await side.api.read(`/builds?job=${side.name('child')}`)) + (await parent.log());
        const onDisk = side.controllers[0].script(
          `new File(Jenkins.get().rootDir, 'jobs/${side.name('parent')}').eachFileRecurse { if (it.file && it.text.contains('hunter2')) print it }`,
        );
        expect([shown.includes('hunter2'), await onDisk]).toEqual([false, '']);
      }
      return [await parent.ended(), await (await side.find(side.name('child'), 1)).seen()];
    },
    ['SUCCESS', ['<a> & 中|default|2|true|false|y|2retnuh|']],
  );

  twin(
    'finds a job by a relative name, and fails for none or for a wrong choice',
    async (side) => {
      const folder = side.name('team');
      const choice = typedParameters({ Choice: { C: '<choices><string>x</string></choices>' } });
      await side.save(`${folder}/apps/near`, pipeline("echo 'near'"), { on: 1 });
      await side.save(`${folder}/above`, freestyle('true', choice), { on: 1 });
      const script = `for (name in ['near', '../above', '/${folder}/above', '${folder}/apps/near'])
          echo "seen \${build(job: name, quietPeriod: 0).fullProjectName}"
        try { build 'nothing' } catch (error) { echo "seen \${error.message}" }
        build job: '../above', parameters: [string(name: 'C', value: 'z')]`;
      await side.save(`${folder}/apps/parent`, pipeline(script), { on: 0 });
      const parent = await side.start(`${folder}/apps/parent`);
      return [await parent.seen(), await parent.ended()];
    },
    [['team/apps/near', 'team/above', 'team/above', 'team/apps/near', 'No item named nothing found'], 'FAILURE'],
  );

  twin(
    'can leave its child behind, after a quiet period, or wait for it later',
    async (side) => {
      const parent = await family(
        side,
        pipeline('echo "seen ${System.currentTimeMillis() - (params.AT as long) >= 2000}"', parameters('AT')),
        `def at = { [string(name: 'AT', value: "\${System.currentTimeMillis()}")] }
        def run = build(job: 'child', waitForStart: true, quietPeriod: 2, parameters: at())
        echo "seen \${run.number} \${waitForBuild(runId: run.externalizableId).result}"
        echo "seen \${build(job: 'child', wait: false, quietPeriod: 2, parameters: at())}"`,
      );
      const children = [1, 2].map(async (number) => (await side.find(side.name('child'), number)).seen());
      return [await parent.seen(), ...(await Promise.all(children))];
    },
    [['1 SUCCESS', 'null'], ['true'], ['true']],
  );

  twin(
    'stops its child at a timeout or an abort, and goes on only when that has ended',
    async (side) => {
      const parent = await family(
        side,
        freestyle('echo begun; sleep 600', CONCURRENT),
        `try { timeout(time: 8, unit: 'SECONDS') { build job: 'child', quietPeriod: 0 } } catch (error) { echo 'seen timeout' }
        try { build job: 'child', quietPeriod: 0 } finally { echo 'seen finally' }`,
      );
      const [first, second] = [await side.find(side.name('child'), 1), await side.find(side.name('child'), 2)];
      await second.reaches('begun');
      await parent.stop();
      const order = (await parent.ended(), await parent.log()).match(/^seen .*|completed: \w+/gm);
      return [order, await parent.ended(), await first.ended(), await second.ended()];
    },
    [['completed: ABORTED', 'seen timeout', 'completed: ABORTED', 'seen finally'], 'ABORTED', 'ABORTED', 'ABORTED'],
  );

  twin(
    "leaves the steps' names to a script's variables and parameters",
    async (side) => {
      const script = `echo "seen \${milestone} \${fleet}"
        build = build job: 'CHILD', quietPeriod: 0
        build = build job: 'CHILD', quietPeriod: 0
        echo "seen \${build.number}"
        try { echo "seen \${lock}" } catch (MissingPropertyException error) { echo 'seen no lock' }`;
      await side.save(side.name('child'), freestyle('true'), { on: 1 });
      const xml = pipeline(script.replaceAll('CHILD', side.name('child')), parameters('milestone', 'fleet'));
      await side.save(side.name('parent'), xml, { on: 0 });
      const parent = await side.start(side.name('parent'), { milestone: '1.2', fleet: 'north' });
      return [await parent.seen(), await parent.ended(), (await parent.log()).includes('expected to call')];
    },
    [['1.2 north', '2', 'no lock'], 'SUCCESS', false],
  );

  twin(
    'runs children side by side from parallel branches, inside node',
    async (side) => {
      const parent = await family(
        side,
        ENDS_AS,
        `def results = [:]
        node { parallel(['SUCCESS', 'UNSTABLE', 'FAILURE'].collectEntries { wanted -> [wanted, {
          results[wanted] = build(job: 'child', propagate: false, quietPeriod: 0, parameters: [string(name: 'AS', value: wanted)]).result
        }] }) }
        echo "seen \${results.every { it.key == it.value }} \${results.size()}"`,
      );
      return [await parent.seen(), await parent.ended()];
    },
    [['true 3'], 'SUCCESS'],
  );
});

describe("a user's library", () => {
  twin(
    'reaches the fleet from its variables and classes',
    async (side) => {
      const library = await libraryWith({
        'vars/deploy.groovy':
          'def call(name) { new Deployer(this).run(name) + build(job: name, quietPeriod: 0).number }',
        'src/Deployer.groovy': `class Deployer implements Serializable {
          def steps
          Deployer(steps) { this.steps = steps }
          def run(name) { steps.build(job: name, quietPeriod: 0).result }
        }`,
      });
      return (await family(side, freestyle('true'), `${loading(library)}\necho "seen \${deploy('child')}"`)).seen();
    },
    ['SUCCESS2'],
  );

  twin(
    'wins with a variable of the same name as ours',
    async (side) => {
      const library = await libraryWith({
        'vars/build.groovy': 'def call() { echo "seen own" }\ndef image(name) { echo "seen ${name}" }',
      });
      return (await family(side, freestyle('true'), `${loading(library)}\nbuild()\nbuild.image('app')`)).seen();
    },
    ['own', 'app'],
  );

  it('fails with the cure if it calls the step itself, and the cure works', async () => {
    const { api } = twins;
    const name = `wrapped-${Date.now()}`;
    const library = await libraryWith({
      'vars/build.groovy':
        'def call(name) { steps.build job: name }\ndef cured(name) { fleet.build(job: name).result }',
    });
    await api.saveJob(`${name}-child`, freestyle('true'));
    await api.saveJob(
      name,
      pipeline(`${loading(library)}\necho "seen \${build.cured('${name}-child')}"\nbuild '${name}-child'`),
    );
    const build = await api.submit(name);
    expect(await slowly(() => api.ended(build))).toMatchObject({ status: 'failed' });
    expect(await api.log(build)).toMatch(/seen SUCCESS[^]*sees one controller only.*call fleet\.build/);
    expect((await api.read(`/builds?job=${name}-child`)).items).toHaveLength(1);
  });
});
