import { chooseBuild, type SourceBuilds } from './choose-build';
import { copyArgs } from './copy-args';
import { variableSuffix } from './copy-planner';
import { lastReply, noBuildReply } from './copy-replies';
import { placeFiles } from './place-files.worker';

const [SOURCE, OTHER, ASKER] = [1, 2, 100];

/** A build's id is its number. */
const BUILDS = [
  { number: 1, status: 'succeeded', keepForever: true, name: 'v1', OS: 'mac' },
  { number: 2, status: 'succeeded', name: 'v1', OS: 'linux' },
  { number: 3, status: 'unstable', OS: 'linux' },
  { number: 4, status: 'failed', OS: 'mac' },
  { number: 5, status: 'aborted', bare: true },
  { number: 6, status: 'running', keepForever: true, name: 'next', OS: 'mac' },
  { number: 50, status: 'running', jobId: OTHER },
].map((build) => ({ id: build.number, jobId: SOURCE, keepForever: false, ...build }) as never);

function sourceOf(causes: Record<number, number[]> = {}): SourceBuilds {
  const own = BUILDS.filter(({ jobId }) => jobId === SOURCE);
  return {
    jobId: SOURCE,
    async *newestFirst(statuses) {
      yield* own.filter(({ status }) => statuses.includes(status)).reverse();
    },
    withNumber: async (number) => own.find((build) => build.number === number),
    upstreamOf: async (id) => BUILDS.filter((build) => causes[id]?.includes(build.id)),
    displayNameOf: async ({ name, number }) => name ?? `#${number}`,
    variablesOf: async ({ OS, number }) => new Map([['N', String(number)], ...(OS ? [['OS', OS]] : [])] as never),
    leftArtifacts: async ({ bare }) => !bare,
  };
}

const choose = (selector, parameters = '', causes?) =>
  chooseBuild({ selector, parameters }, sourceOf(causes), ASKER).then(
    (build) => build?.number ?? 'none',
    ({ message }) => message,
  );
const specific = (buildNumber: string) => ({ type: 'specific', buildNumber });
const permalink = (value: string) => ({ type: 'permalink', value });

describe('the build that copyArtifacts chooses', () => {
  it.each([
    [null, '', 2],
    [{ type: 'lastSuccessful' }, '', 3],
    [{ type: 'hudson.plugins.copyartifact.StatusBuildSelector', stable: 'true' }, '', 2],
    [{ type: 'lastCompleted' }, '', 5],
    [{ type: 'LastBuildWithArtifactSelector' }, '', 4],
    [{ type: 'latestSavedBuild' }, '', 1],
    [specific('4'), '', 4],
    [specific('6'), '', 6],
    [specific('7'), '', 'none'],
    [specific('99999999999'), '', 'none'],
    [specific('$UNSET'), '', 'none'],
    [specific('lastFailedBuild'), '', 4],
    [specific('v1'), '', 2],
    [specific('next'), '', 6],
    [specific('#3'), '', 3],
    [specific('constructor'), '', 'none'],
    [specific(''), '', expect.stringContaining('empty build number')],
    [permalink('lastBuild'), '', 6],
    [permalink('lastUnstableBuild'), '', 3],
    [permalink('promoted'), '', expect.stringContaining('Use one of lastBuild, ')],
    [{ type: 'none' }, '', 'none'],
    [{ type: 'workspace' }, '', expect.stringContaining('selector "workspace"')],
    [{ type: 'a.DownstreamBuildSelector' }, '', expect.stringContaining('selector "DownstreamBuildSelector"')],
    [null, 'OS=mac', 1],
    [{ type: 'lastCompleted' }, 'os=linux,N=2', 2],
    [{ type: 'lastCompleted' }, 'OS=MAC', 'none'],
    // These name one build, so the filter can only refuse it.
    [permalink('lastStableBuild'), 'OS=mac', 'none'],
    [specific('v1'), 'OS=mac', 'none'],
    [null, 'GIT_BRANCH=main', expect.stringContaining('"GIT_BRANCH", which is no parameter')],
  ])('%j with the filter "%s" is %s', async (selector, parameters, expected) => {
    expect(await choose(selector, parameters)).toEqual(expected);
  });

  const FALLBACK = { fallbackToLastSuccessful: 'true' };
  it.each([
    [{}, { [ASKER]: [4] }, '', 4],
    [{}, { [ASKER]: [50], 50: [6] }, '', 6],
    [{}, { [ASKER]: [3, 50], 50: [1] }, '', 1],
    [{ upstreamFilterStrategy: 'UseNewest' }, { [ASKER]: [3, 50], 50: [1] }, '', 3],
    [{}, { [ASKER]: [50] }, '', 'none'],
    [FALLBACK, {}, '', 2],
    [FALLBACK, { [ASKER]: [3] }, 'OS=mac', 1],
    [{ ...FALLBACK, allowUpstreamDependencies: 'true' }, {}, '', expect.stringContaining('by fingerprints')],
    [{}, { [ASKER]: [50], 50: [50] }, '', expect.stringContaining('looks no further')],
  ])('upstream(%j) with the causes %j and the filter "%s" is %s', async (options, causes, parameters, expected) => {
    expect(await choose({ type: 'upstream', ...options }, parameters, causes)).toEqual(expected);
  });
});

const argsOf = (given: object) => copyArgs.parse({ projectName: 'lib', ...given });
const place = (paths: string[], given: object) =>
  placeFiles(
    paths.map((path) => ({ path, mode: 0o644, modifiedMs: 0, link: null })),
    argsOf(given),
  );

describe('the files that copyArtifacts takes', () => {
  const PATHS = ['.gitignore', 'a.jar', 'out/a.jar', 'out/deep/b (1).jar', 'out/𝒳.txt'];
  it.each([
    [{}, PATHS],
    [{ filter: '*.jar' }, ['a.jar']],
    [{ filter: '**/*.jar', excludes: 'out/deep/' }, ['a.jar', 'out/a.jar']],
    [{ filter: ' out\\*.jar , .*,' }, ['.gitignore', 'out/a.jar']],
    [{ filter: 'out/**/b (?).jar,out/?.txt' }, ['out/deep/b (1).jar', 'out/𝒳.txt']],
    [{ filter: '**.jar' }, ['a.jar']],
    [{ filter: 'out,/a.jar,./a.jar,A.JAR' }, []],
    [{ filter: 'out/', excludes: 'out/deep', flatten: true }, ['a.jar', 'b (1).jar', '𝒳.txt']],
  ])('%j', (given, expected) => expect([...place(PATHS, given).files.keys()]).toEqual(expected));

  it('count twice if flattening makes them one, which is the later', () => {
    const { matched, files } = place(['a/x', 'b/x'], { flatten: true });
    expect([matched, [...files].map(([to, { path }]) => [path, to])]).toEqual([2, [['b/x', 'x']]]);
  });

  it.each(['../x', 'a/../../x', 'a\\..\\x', 'C:/x', 'a/./x', 'link/x'])('never include %s', (path) => {
    expect(() => place(['link', path], {})).toThrow('could lead out of the target');
    expect(place(['link', path], { filter: 'link' }).matched).toBe(1);
  });
});

describe('what copyArtifacts says', () => {
  const source = { job: { name: 'team/lib' }, number: 7 } as never;
  const FAILED = { state: 'failed', fail: 'Failed to copy artifacts from lib with filter: **' };
  it.each([
    [{}, place(['a'], {}), { state: 'done', log: 'Copied 1 artifact from "team » lib" build number 7' }],
    [{}, place([], {}), { ...FAILED, log: 'Copied 0 artifacts from "team » lib" build number 7' }],
    [{}, null, FAILED],
    [{ optional: true }, null, { state: 'done' }],
  ])('with %j', (given, files, expected) => expect(lastReply(argsOf(given), source, files)).toEqual(expected));

  it('without a build', () => {
    const message = 'Unable to find a build for artifact copy from: lib';
    expect(noBuildReply(argsOf({}))).toEqual({ state: 'failed', fail: message });
    expect(noBuildReply(argsOf({ optional: true }))).toEqual({ state: 'done', log: message });
  });

  it.each([
    ['lib', 'team/lib-2x', 'LIB_X'],
    ['/team/lib', 'team/lib', 'TEAM_LIB'],
    ['lib', 'lib', '_LIB'],
  ])('names the variable for %s, which is %s', (written, job, suffix) => {
    expect(variableSuffix(written, job, 'team/app')).toBe(suffix);
  });
});
