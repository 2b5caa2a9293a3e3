import { traitsOf } from '../../src/devtools/simulator/versions';
import { parameters, pipeline } from '../support/job-xml';
import { ContractController, FORM, REAL } from './contract-controller';

jest.setTimeout(REAL ? 180_000 : 60_000);

let jenkins: ContractController;
beforeEach(async () => (jenkins = await ContractController.open()));
afterEach(() => jenkins.close());

async function start(script: string) {
  const job = await jenkins.create('job', pipeline(script, parameters('X')));
  await jenkins.trigger(job, { X: 'given' });
  return `${job}/1`;
}

/** The lines that a script echoed with a leading `=`. */
const marks = async (run: string) => (await jenkins.log(run)).match(/(?<=^=).*/gm) ?? [];

const declarative = (sections: string) => `pipeline {\n agent any\n ${sections}\n}`;

test.each([
  ['echo "=${params.X} ${env.X} $X ${params.NONE}"', 'SUCCESS', ['given given given null']],
  ["error 'no'; echo '=after'", 'FAILURE', []],
  ["try { error 'no' } catch (e) { echo \"=${e.message}\" } finally { echo '=last' }", 'SUCCESS', ['no', 'last']],
  ["if (params.X == 'given') { currentBuild.result = 'UNSTABLE' } else { error 'no' }", 'UNSTABLE', []],
  ['for (i in [1, 2]) { stage("s$i") { echo "=${i * 2}" } }', 'SUCCESS', ['2', '4']],
  ['node { def out = sh(script: \'echo hi\', returnStdout: true).trim(); echo "=$out" }', 'SUCCESS', ['hi']],
  ["node { withEnv(['A=b']) { sh 'echo =$A' } }", 'SUCCESS', ['b']],
  ["sh 'echo =outside a node'", 'FAILURE', []],
  ["timeout(time: 1, unit: 'SECONDS') { sleep 60 }", 'ABORTED', []],
  ["parallel a: { error 'no' }, b: { sleep 60; echo '=b' }, failFast: true", 'FAILURE', []],
  [
    declarative(`environment { A = "a-\${params.X}" }
      stages {
        stage('one') { steps { sh 'echo =$A' } }
        stage('two') { when { expression { params.X != 'given' } }\n steps { echo '=two' } }
      }
      post { failure { echo '=failure' }\n success { echo '=success' }\n always { echo '=always' } }`),
    'SUCCESS',
    ['a-given', 'always', 'success'],
  ],
  [
    declarative(`stages { stage('one') { steps { script { error 'no' } } }\n stage('two') { steps { echo '=two' } } }
      post { failure { echo "=\${currentBuild.currentResult}" } }`),
    'FAILURE',
    ['FAILURE'],
  ],
])('%s ends as %s', async (script, result, printed) => {
  const run = await start(script);
  expect(await jenkins.finished(run)).toBe(result);
  expect(await marks(run)).toEqual(printed);
});

test('a written file can be archived', async () => {
  const run = await start("node { writeFile file: 'out/a.txt', text: \"größe $X\"; archiveArtifacts 'out/*.txt' }");
  await jenkins.finished(run);
  expect((await jenkins.json(run, 'artifacts[relativePath]')).artifacts).toEqual([{ relativePath: 'out/a.txt' }]);
  expect((await jenkins.send('GET', `${run}/artifact/out/a.txt`)).text).toBe('größe given');
});

test('each [Pipeline] line has a console note before it, which older versions leave out', async () => {
  const run = await start("echo 'hi'");
  await jenkins.finished(run);
  const { text } = await jenkins.send('GET', `${run}/logText/progressiveText`);
  const noteEnd = traitsOf(await jenkins.version()).countsUnsentLog ? '\u001b[0m' : '\n';
  expect(text).toContain(noteEnd + '[Pipeline] echo\r\nhi\r\n');
});

test('a stopped run says who stopped it', async () => {
  const run = await start('sleep 60');
  await jenkins.logged(run, 'Sleeping');
  await jenkins.send('POST', `${run}/stop`);
  await jenkins.finished(run);
  expect(await interruptions(run)).toEqual(['jenkins.model.CauseOfInterruption$UserInterruption']);
});

test('a run that timed out says so', async () => {
  const run = await start("timeout(time: 1, unit: 'SECONDS') { sleep 60 }");
  await jenkins.finished(run);
  expect(await interruptions(run)).toEqual([
    'org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout',
  ]);
});

async function interruptions(run: string) {
  const { actions } = await jenkins.json(run, 'actions[causes[shortDescription]]');
  const action = actions.find(({ _class }) => _class === 'jenkins.model.InterruptedBuildAction');
  return action?.causes.map(({ _class }) => _class);
}

describe('input', () => {
  const DEFINITIONS = 'parameters[name,type,choices,defaultParameterValue[value]]';
  const ASKING = `def answer = input id: 'go', message: 'Deploy?', ok: 'Yes', parameters: [
      choice(name: 'TO', choices: ['test', 'live']), booleanParam(name: 'FAST', defaultValue: true)]
    echo "=\${answer?.TO} \${answer?.FAST}"`;

  async function pending(run: string) {
    const found = await jenkins.json(run, `actions[executions[id,settled,input[message,ok,${DEFINITIONS}]]]`);
    return found?.actions.flatMap((action) => action.executions ?? [])[0];
  }

  async function ask(script: string) {
    const run = await start(script);
    return { run, execution: await jenkins.until('the run asks', () => pending(run)) };
  }

  test('shows its question, and takes the values that are submitted', async () => {
    const { run, execution } = await ask(ASKING);
    expect(execution).toMatchObject({ id: 'Go', settled: false, input: { message: 'Deploy?', ok: 'Yes' } });
    expect(execution.input.parameters).toMatchObject([
      { name: 'TO', type: 'ChoiceParameterDefinition', choices: ['test', 'live'] },
      { name: 'FAST', type: 'BooleanParameterDefinition', defaultParameterValue: { value: true } },
    ]);

    const parameter = [
      { name: 'TO', value: 'live' },
      { name: 'FAST', value: false },
    ];
    const form = new URLSearchParams({ json: JSON.stringify({ parameter }) }).toString();
    expect((await jenkins.send('POST', `${run}/input/Go/proceed`, FORM, form)).status).toBe(200);
    expect(await jenkins.finished(run)).toBe('SUCCESS');
    expect(await marks(run)).toEqual(['live false']);
    expect(await pending(run)).toBeUndefined();
  });

  test('proceedEmpty gives no values, and works once', async () => {
    const { run, execution } = await ask('def answer = input "Go on?"; echo "=$answer"');
    expect(execution.id).toMatch(/^[\dA-F][\da-f]{31}$/);
    expect((await jenkins.send('POST', `${run}/input/${execution.id}/proceedEmpty`)).status).toBe(200);
    await jenkins.finished(run);
    expect(await marks(run)).toEqual(['null']);
    expect((await jenkins.send('POST', `${run}/input/${execution.id}/proceedEmpty`)).status).toBe(404);
  });

  test.each([
    ['no form', '', 400],
    ['an unlisted choice', '{"parameter":{"name":"TO","value":"moon"}}', 500],
  ])('%s leaves it waiting', async (_, json, status) => {
    const { run } = await ask(ASKING);
    const form = json && new URLSearchParams({ json }).toString();
    expect((await jenkins.send('POST', `${run}/input/Go/proceed`, FORM, form)).status).toBe(status);
    expect(await pending(run)).toMatchObject({ id: 'Go' });
  });

  test('abort ends the run', async () => {
    const { run } = await ask(ASKING);
    expect((await jenkins.send('POST', `${run}/input/Go/abort`)).status).toBe(200);
    expect(await jenkins.finished(run)).toBe('ABORTED');
    expect(await interruptions(run)).toEqual(['org.jenkinsci.plugins.workflow.support.steps.input.Rejection']);
  });
});
