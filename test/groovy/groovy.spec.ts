import { mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { answerIn, consoleScript, hookScript, partSource } from '../../src/jenkins/client/groovy-files';
import { HOOK_PARTS } from '../../src/jenkins/client/hook-parts';
import { withStamp } from '../../src/jenkins/job-xml/copy/ownership-stamp';
import { markerPrefix, warmUpMarkerPrefix } from '../../src/jenkins/syntax/marker';
import { temporaryFolder } from '../support/cleanup';
import { runGroovy } from './run-groovy';

const ROOT = join(__dirname, '../..');
const has = (text: string) => expect.stringContaining(text);

const filesIn = async (folder: string) =>
  (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name).slice(folder.length + 1))
    .sort();

const stamp = (name: string, installationId = 'ours', jobId = 1) =>
  withStamp('', { installationId, jobId, versionId: 1, name });

/** The answers of the scripts, by their names. */
async function answersTo(scripts: Record<string, string>, jenkins: object = {}) {
  const printed: string[] = await runGroovy('console', { ...jenkins, scripts: Object.values(scripts) });
  return Object.fromEntries(
    Object.keys(scripts).map((name, index) => [name, JSON.parse(answerIn(printed[index]) ?? 'null')]),
  );
}

it("every file parses with Jenkins' Groovy, as does the hook that is made of them", async () => {
  const scripts = { installed: hookScript({ JSCHED_CONTROLLER_NAME: "it's \\u" }), broken: 'def run = () -> 1' };
  for (const folder of ['groovy', 'docker'])
    for (const file of await filesIn(join(ROOT, folder)))
      if (file.endsWith('.groovy')) scripts[file] = await readFile(join(ROOT, folder, file), 'utf8');
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(['remove.groovy', 'hook/parts/timers.groovy']));
  expect(await runGroovy('parse', scripts)).toEqual({
    version: expect.stringMatching(/^2\.4\./),
    errors: { broken: has('unexpected token') },
  });
});

it('the loader runs one part of each name, leaves out those that fail, and undoes what they did', async () => {
  const listeners = 'jenkins.model.Jenkins.get().listeners';
  const adds = (name: string) => `hook.add(${listeners}, '${name}')`;
  const withLoader = (code: string, input = {}) => `${consoleScript(['hook/loader'], input)}\n${code}`;
  const load = (installationId: string, version: string, sources: object) =>
    consoleScript(['hook/loader', 'load-hook'], { installationId, version, sources, order: Object.keys(sources) });
  const unload = (installationId: string) => consoleScript(['hook/loader', 'unload-hook'], { installationId });
  const listed = withLoader(`answer(${listeners}.collect { it instanceof Map ? 'asker' : it.toString() }.sort())`);
  const asker = `hook.add(${listeners}, [hook: hook])`;
  const items = [
    { fullName: 'App', description: stamp('app') },
    { fullName: 'app', description: stamp('app', 'theirs') },
    { fullName: 'copied-from-app', description: stamp('app') },
    { fullName: 'plain', description: null },
  ];
  const notes = [`${markerPrefix('ours')}1-1`, `${warmUpMarkerPrefix('ours')}1`, `${markerPrefix('theirs')}1-1`, null];
  const asked = withLoader(
    `def hook = ${listeners}.find { it instanceof Map }.hook
     answer([input.items.collect { hook.isCopy(it) }, input.notes.collect { hook.isOurMarker(it) }])`,
    { items, notes },
  );
  const first = {
    a: `hook.displace(${listeners}, 'java.lang.StringBuilder')\n${adds('a1')}`,
    asker,
    'lacks-plugin': 'import org.jenkinsci.plugins.Missing',
    throws: `${adds('half')}\nif (!System.getProperty('mended')) throw new IOException('not yet')`,
  };

  const answers = await answersTo({
    older: `${listeners} << new StringBuilder('older')`,
    loaded: load('ours', '1', first),
    afterLoading: listed,
    ownOnly: asked,
    mend: "System.setProperty('mended', 'yes')",
    again: load('ours', '1', { ...first, a: adds('not looked at') }),
    afterLoadingAgain: listed,
    installed: withLoader('answer(Jsched.of(jenkins.model.Jenkins.get()).install(input, [:]))', {
      a: adds('a-installed'),
      link: adds('link'),
    }),
    afterInstalling: listed,
    anyInstallation: asked,
    newer: load('ours', '2', { a: adds('a2') }),
    afterNewer: listed,
    foreign: unload('theirs'),
    unloaded: unload('ours'),
    afterUnloading: listed,
    embedded: `${hookScript({}).replace(/^Jsched\.of.*/m, '')}\nprintln 'jsched-answer:' + groovy.json.JsonOutput.toJson(parts)`,
  });

  const problems = { 'lacks-plugin': has('unable to resolve class org.jenkinsci.plugins.Missing') };
  expect(answers).toMatchObject({
    loaded: { session: 'session', parts: { a: null, asker: null, ...problems, throws: has('not yet') } },
    afterLoading: ['a1', 'asker'],
    ownOnly: [
      [true, false, false, false],
      [true, true, false, false],
    ],
    again: { parts: { ...problems, throws: null } },
    afterLoadingAgain: ['a1', 'asker', 'half'],
    afterInstalling: ['a1', 'asker', 'half', 'link'],
    anyInstallation: [
      [true, true, false, false],
      [true, true, true, false],
    ],
    afterNewer: ['a2', 'link', 'older'],
    afterUnloading: ['a-installed', 'link', 'older'],
  });
  expect([answers.foreign, answers.unloaded]).toEqual(Array(2).fill({ a: null, link: null }));
  expect(answers.embedded).toEqual(Object.fromEntries(HOOK_PARTS.map(({ name }) => [name, partSource(name)])));
});

it('the script that deletes takes only what is ours, idle and not kept', async () => {
  const home = await temporaryFolder();
  const goes = [
    ...['app/a', 'app@2/a', 'app@tmp/a', 'gone/a'].map((path) => `workspace/${path}`),
    ...['app/builds/1/log', 'gone/builds/1/log', 'gone/config.xml'].map((path) => `jobs/${path}`),
  ];
  const spared = ['theirs', 'copied', 'plain', 'renumbered', 'busy', 'leased', 'shared'];
  const stays = [
    'outside/a',
    ...['app-2', 'custom', ...spared].map((name) => `workspace/${name}/a`),
    ...['app/builds/2', 'app/builds/3', 'app/builds/4', 'app/builds/5', 'kept/builds/1'].map((it) => `jobs/${it}/log`),
  ];
  for (const path of [...goes, ...stays]) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), 'x');
  }
  await symlink(join(home, 'outside'), join(home, 'workspace/app/link'));
  const ours = (name: string, rest = {}) => ({ name, description: stamp(name), ...rest });
  const builds = [{}, {}, { keepLog: true }, { logUpdated: true }, {}].map((it, at) => ({ ...it, number: at + 1 }));
  const jobs = [
    ours('app', { builds, lastSuccess: 2 }),
    ours('gone', { builds: [{ number: 1 }] }),
    ours('kept', { builds: [{ number: 1, keepLog: true }] }),
    ours('custom', { customWorkspace: 'workspace/custom' }),
    ours('busy', { building: true }),
    ours('leased'),
    ours('shared'),
    { name: 'guest', description: '', customWorkspace: '$JENKINS_HOME/workspace/shared/guest' },
    { name: 'theirs', description: stamp('theirs', 'theirs') },
    { name: 'copied', description: stamp('app') },
    { name: 'plain', description: '' },
    { name: 'renumbered', description: stamp('renumbered', 'ours', 2) },
  ];
  const removals = [
    ...['app', 'custom', ...spared, 'missing'].map((name) => ({ what: 'workspace', name })),
    { what: 'executions', name: 'app', numbers: [1, 2, 3, 4], spareLastSuccess: true },
    ...['kept', 'gone'].map((name) => ({ what: 'copy', name, numbers: [1] })),
  ].map((removal) => ({ ...removal, jobId: 1 }));
  const remove = (dryRun: boolean) =>
    consoleScript(['ours', 'remove'], { installationId: 'ours', removals, dryRun, budgetMs: 600_000 });

  // What the dry run took, the removal after it would not find.
  const { planned, removed } = await answersTo(
    { planned: remove(true), removed: remove(false) },
    { home, jobs, leased: ['workspace/leased/deep'] },
  );
  expect(await filesIn(home)).toEqual(stays.sort());
  expect(removed).toEqual(planned);
  const notOurs = 'it is gone, or no longer ours';
  expect(removed.map(({ count, spared: why }) => why ?? count)).toEqual([
    3,
    0,
    ...Array(4).fill(notOurs),
    'it is in use',
    'it is in use',
    "another job's custom workspace is in it",
    notOurs,
    1,
    'it has executions that are kept',
    1,
  ]);
});
