import { traitsOf } from '../../src/devtools/simulator/versions';
import { freestyle, parameters, shell } from '../support/job-xml';
import { ContractController, REAL } from './contract-controller';

jest.setTimeout(REAL ? 180_000 : 60_000);

let jenkins: ContractController;
beforeEach(async () => (jenkins = await ContractController.open()));
afterEach(() => jenkins.close());

const MULTIPART = { Accept: 'multipart/form-data' };
const MARKED = 'currentExecutable[url,actions[parameters[name,value],causes[note]]]';

async function build(xml: string, values?: Record<string, string>) {
  const job = await jenkins.create('job', xml);
  await jenkins.trigger(job, values);
  const result = await jenkins.finished(`${job}/1`);
  return { result, run: `${job}/1`, log: await jenkins.log(`${job}/1`) };
}

test('me names the user of the token', async () => {
  expect(await jenkins.json('/me', 'id')).toEqual({ _class: 'hudson.model.User', id: jenkins.user });
});

test('an executor shows the parameters and the cause of its build', async () => {
  const job = await jenkins.create('job', freestyle('sleep 60', `${parameters('MARK')}<authToken>t</authToken>`));
  await jenkins.trigger(job, { MARK: 'm1', token: 't', cause: 'm1' });
  await jenkins.logged(`${job}/1`, '+ sleep');

  const { computer } = await jenkins.json('/computer', `computer[executors[${MARKED}]]`);
  const [{ actions }] = computer[0].executors.flatMap((executor) => executor.currentExecutable ?? []);
  expect(actions.flatMap((action) => action.parameters ?? [])).toMatchObject([{ name: 'MARK', value: 'm1' }]);
  expect(actions.flatMap((action) => action.causes ?? [])).toMatchObject([{ note: 'm1' }]);
});

test.each(['built-in || master', '!nobody', '(master || built-in) &amp;&amp; !other', 'nobody -> other'])(
  'a job assigned to %s runs on the built-in node',
  async (label) => {
    const { result } = await build(freestyle('true', `<assignedNode>${label}</assignedNode><canRoam>false</canRoam>`));
    expect(result).toBe('SUCCESS');
  },
);

test('canRoam overrides assignedNode', async () => {
  const { result } = await build(freestyle('true', '<assignedNode>nobody</assignedNode><canRoam>true</canRoam>'));
  expect(result).toBe('SUCCESS');
});

test("parameters replace Jenkins' own variables one by one", async () => {
  const xml = freestyle('echo "got $BUILD_NUMBER $BUILD_ID"', parameters('BUILD_NUMBER'));
  expect((await build(xml, { BUILD_NUMBER: '707' })).log).toContain('\ngot 707 1\n');
});

test.each([
  ['seq 2 2 6', '2\n4\n6\n'],
  ['for i in $(seq 2); do echo "line $i"; done', 'line 1\nline 2\n'],
  ['A="x  y"; echo $A "$A" \'$A\' ${B:-none}', 'x y x  y $A none\n'],
  ['printf "%s-%03d\\n" a 1 b 2', 'a-001\nb-002\n'],
  ['echo one > f; echo two >> f; cat f', 'one\ntwo\n'],
  ['if [ "$CI" = true ]; then echo yes; else echo no; fi', 'yes\n'],
  ['false || echo other; true && echo both', 'other\nboth\n'],
  ['sleep 0.01; echo late >&2', 'late\n'],
  ['yes ab | head -c 6', 'ab\nab\n'],
])('the script %s prints %j', async (script, output) => {
  const { log } = await build(freestyle(`#!/bin/sh\n${script}`));
  expect(log.split('.sh\n')[1]).toBe(`${output}Finished: SUCCESS\n`);
});

test('consoleText keeps an invalid byte, and both forms of progressiveText replace it', async () => {
  const { run } = await build(freestyle('#!/bin/sh\nprintf "构建 😀 \\377 end\\n"'));
  const holds = async (path: string, middle: Buffer, headers = {}) => {
    const { bytes } = await jenkins.send('GET', `${run}/${path}`, headers);
    return bytes.includes(Buffer.concat([Buffer.from('构建 😀 '), middle, Buffer.from(' end')]));
  };
  expect(await holds('consoleText', Buffer.from([0xff]))).toBe(true);
  expect(await holds('logText/progressiveText', Buffer.from('\ufffd'))).toBe(true);
  expect(await holds('logText/progressiveText', Buffer.from('\ufffd'), MULTIPART)).toBe(true);
});

test('a negative start gives the last whole lines of a multipart log, where Jenkins has that form', async () => {
  const { run } = await build(freestyle('echo some words'));
  const { headers } = await jenkins.send('GET', `${run}/logText/progressiveText`, MULTIPART);
  const { hasMultipartLog } = traitsOf(await jenkins.version());
  expect(headers['content-type'].startsWith('multipart/')).toBe(hasMultipartLog);
  if (!hasMultipartLog) return;
  const { text } = await jenkins.send('GET', `${run}/logText/progressiveText?start=-22`, MULTIPART);
  expect(text).toContain('\r\n\r\nFinished: SUCCESS\n');
  expect(text).toContain('"startFromNewLine":true');
});

describe('artifacts', () => {
  const archiving = (pattern: string) =>
    `<publishers><hudson.tasks.ArtifactArchiver><artifacts>${pattern}</artifacts></hudson.tasks.ArtifactArchiver></publishers>`;

  test('the files that fit the pattern are listed and can be downloaded', async () => {
    const script = 'mkdir -p out/sub; echo one > "out/sub/a b.txt"; printf "\\377\\000" > out/c.bin; echo no > other';
    const { run } = await build(freestyle(script, archiving('out/**')));

    const { artifacts } = await jenkins.json(run, 'artifacts[relativePath,fileName]');
    expect(artifacts).toEqual([
      { fileName: 'c.bin', relativePath: 'out/c.bin' },
      { fileName: 'a b.txt', relativePath: 'out/sub/a b.txt' },
    ]);
    expect((await jenkins.send('GET', `${run}/artifact/out/sub/a%20b.txt`)).text).toBe('one\n');
    expect([...(await jenkins.send('GET', `${run}/artifact/out/c.bin`)).bytes]).toEqual([0xff, 0]);
    expect((await jenkins.send('GET', `${run}/artifact/other`)).status).toBe(404);
  });

  test('a pattern that fits nothing fails the build', async () => {
    const { result, log } = await build(freestyle('true', archiving('*.jar')));
    expect(result).toBe('FAILURE');
    expect(log).toContain('No artifacts found that match the file pattern "*.jar"');
  });
});

test.each(['<axes/>', '<builders/>', '<publishers/>', '<buildWrappers/>'])(
  'a matrix job without %s is refused',
  async (list) => {
    const xml = '<matrix-project><axes/><builders/><publishers/><buildWrappers/></matrix-project>';
    await expect(jenkins.create('matrix', xml.replace(list, ''))).rejects.toThrow('gave 500');
  },
);

test('a matrix job with a label expression never starts on the built-in node', async () => {
  const assigned = '<assignedNode>built-in || master</assignedNode><canRoam>false</canRoam>';
  const lists = '<axes/><builders/><publishers/><buildWrappers/>';
  const job = await jenkins.create('matrix', `<matrix-project>${assigned}${lists}</matrix-project>`);
  await jenkins.trigger(job);
  const later = await build(freestyle('true'));
  expect(later.result).toBe('SUCCESS');
  expect((await jenkins.json('/queue', 'items[why]')).items).toMatchObject([
    { why: 'Waiting for next available executor' },
  ]);
  expect((await jenkins.json(job, 'builds[number]')).builds).toEqual([]);
});

test('a matrix build loses the configurations that have yet to start when its job is disabled', async () => {
  const axis = '<name>N</name><values><string>1</string><string>2</string><string>3</string></values>';
  const xml = `<matrix-project><canRoam>true</canRoam><axes><hudson.matrix.TextAxis>${axis}</hudson.matrix.TextAxis></axes>
    <builders>${shell('sleep 8')}</builders><publishers/><buildWrappers/></matrix-project>`;
  const job = await jenkins.create('matrix', xml);
  await jenkins.trigger(job);
  await jenkins.until(
    'two configurations run',
    async () => (await jenkins.json('/computer', 'busyExecutors')).busyExecutors === 2,
  );
  await jenkins.send('POST', `${job}/disable`);
  expect(await jenkins.finished(`${job}/1`)).toBe('ABORTED');
  expect(await jenkins.log(`${job}/1`)).toContain('appears to be cancelled');
});

test('a matrix build takes an executor for each configuration, and ends with their worst result', async () => {
  const axis = '<name>CODE</name><values><string>0</string><string>1</string></values>';
  const xml = `<matrix-project>${parameters('MARK')}<canRoam>true</canRoam>
    <axes><hudson.matrix.TextAxis>${axis}</hudson.matrix.TextAxis></axes>
    <builders>${shell('sleep 8; exit $CODE')}</builders><publishers/><buildWrappers/></matrix-project>`;
  const job = await jenkins.create('matrix', xml);
  await jenkins.trigger(job, { MARK: 'm1' });

  const node = await jenkins.until('both configurations run', async () => {
    const { computer } = await jenkins.json('/computer', `computer[executors[${MARKED}],oneOffExecutors[${MARKED}]]`);
    const marked = computer[0].executors.filter((executor) => JSON.stringify(executor).includes('m1'));
    return marked.length === 2 && { ...computer[0], executors: marked };
  });
  const shown = (executors) =>
    executors.map(({ currentExecutable: { _class, url } }) => `${_class} ${url.replace(jenkins.url + job, '')}`).sort();
  expect(shown(node.oneOffExecutors)).toEqual(['hudson.matrix.MatrixBuild /1/']);
  expect(shown(node.executors)).toEqual(['hudson.matrix.MatrixRun /CODE=0/1/', 'hudson.matrix.MatrixRun /CODE=1/1/']);
  expect(await jenkins.finished(`${job}/1`)).toBe('FAILURE');
  expect(await jenkins.log(`${job}/1`)).toContain('» 1 completed with result FAILURE');
});
