import { matchPush } from '../../src/intake/triggers/match-push';
import { readPush } from '../../src/intake/triggers/read-push';
import { parseXml } from '../../src/jenkins/job-xml/dom/xml';
import { readSources, repositoryKey } from '../../src/jenkins/job-xml/facts/git-source';
import { readTriggers, scriptWithoutTriggers } from '../../src/jenkins/job-xml/facts/job-triggers';
import { freestyle, git, pipeline, typedParameters } from '../support/job-xml';
import { commitId, pipelineTriggers, pushOf, timer, trigger, triggers } from './helpers';

const URL = 'https://git.example.com/shop/app.git';

const read = (payload: object) => readPush(Buffer.from(JSON.stringify(payload)), false);

function wants(xml: string, rest: object = {}) {
  const root = parseXml(xml);
  const push = read(pushOf(URL, rest));
  return (
    'repository' in matchPush([{ sources: readSources(root), filter: readTriggers(root, 'app').pushFilter }], push)[0]
  );
}

describe("a repository's URL", () => {
  it.each([
    'http://git.example.com/shop/app',
    ' https://bot:s3cret@GIT.example.com:8443/Shop/App.git/ ',
    'git@git.example.com:shop/app.git',
    'git.example.com:/shop/app',
    'ssh://git@git.example.com:2222/shop/app.git',
    'ssh://git@ssh.git.example.com:443/shop//app',
    'git://git.example.com/shop/%61pp.git',
  ])('may be spelt %s', (url) => expect(repositoryKey(url)).toBe(repositoryKey(URL)));

  it.each(['https://git.example.com/shop/app2', 'https://example.com/shop/app', 'git@git.example.com:fork/shop/app'])(
    'is not %s',
    (url) => expect(repositoryKey(url)).not.toBe(repositoryKey(URL)),
  );
});

it.each([
  ['*/main', 'heads/main', 'heads/old/main'],
  ['main', 'heads/main', 'tags/main'],
  ['origin/main', 'heads/main', 'heads/Main'],
  ['refs/heads/功能/a', 'heads/功能/a', 'heads/a'],
  ['refs/remotes/origin/main', 'heads/main', 'heads/mainline'],
  ['release/1.0', 'heads/release/1.0', 'heads/release/1x0'],
  ['*/release/*', 'heads/release/2', 'heads/release/2/fix'],
  ['origin/feature/**', 'heads/feature/a/b', 'heads/main'],
  ['', 'heads/a/b', 'tags/v1'],
  [':origin/rel-\\d+', 'heads/rel-12', 'heads/rel-12a'],
  [':^(?!origin/main$).*', 'heads/dev', 'heads/main'],
  ['refs/tags/v*', 'tags/v1.0', 'heads/v1.0'],
  ['${BRANCH}', 'heads/dev', 'heads/main'],
])('the branch specifier "%s" takes refs/%s and not refs/%s', (spec, taken, left) => {
  const xml = freestyle(
    'true',
    git(URL, spec) + typedParameters({ String: { BRANCH: '<defaultValue>dev</defaultValue>' } }),
  );
  expect([taken, left].map((ref) => wants(xml, { ref: `refs/${ref}` }))).toEqual([true, false]);
});

it.each([
  [`git url: '${URL}', branch: 'main'`, true],
  [`git '${URL}'`, false],
  [`git branch: 'main',\n  url: '${URL}', poll: false`, false],
  [`checkout scmGit(branches: [[name: '*/main']], userRemoteConfigs: [[url: '${URL}']])`, true],
  [
    `checkout([$class: 'GitSCM',\n branches: [[name: 'dev']],\n userRemoteConfigs: [[name: 'main', url: '${URL}']]])`,
    false,
  ],
  [`// git url: '${URL}', branch: 'main'`, false],
])('an inline script with %j wants a push to main: %s', (step, wanted) => {
  expect(wants(pipeline(`node {\n${step}\n}`))).toBe(wanted);
});

describe('what a job ignores', () => {
  const extension = (name: string, fields: string) => trigger(`hudson.plugins.git.extensions.impl.${name}`, fields);
  const extensions =
    extension(
      'PathRestriction',
      '<includedRegions>src/.*\r\npom.xml</includedRegions><excludedRegions>.*\\.md</excludedRegions>',
    ) +
    extension('UserExclusion', '<excludedUsers>robot</excludedUsers>') +
    extension('MessageExclusion', '<excludedMessage>(?s).*\\[release\\].*</excludedMessage>');
  const xml = freestyle('true', git(URL, 'main').replace('</scm>', `<extensions>${extensions}</extensions></scm>`));
  const commit = (path: string, rest: object = {}) => ({ id: commitId(2), message: 'a', modified: [path], ...rest });

  it.each([
    ['a path that it includes', { commits: [commit('docs/a'), commit('src/a.c')] }, true],
    ['paths that it excludes or leaves out', { commits: [commit('docs/a'), commit('src/a.md')] }, false],
    ['an excluded author', { commits: [commit('pom.xml', { author: { name: 'robot' } })] }, false],
    ['an excluded message', { commits: [commit('pom.xml', { message: '1.0\n\n[release]' })] }, false],
    ['a list that was cut short', { commits: [commit('docs/a')], total_commits_count: 21 }, true],
    ['a list that is whole by its total', { commits: [commit('docs/a')], forced: undefined, total_commits: 1 }, false],
    ["an old Gitea's list, which has no total", { commits: [commit('docs/a')], forced: undefined }, true],
    ["Gitee's first ten", { commits: [commit('docs/a')], total_commits_count: 0, commits_more_than_ten: true }, true],
    ['a forced push', { commits: [commit('docs/a')], forced: true }, true],
  ])('%s', (_, push, wanted) => expect(wants(xml, push)).toBe(wanted));

  it.each([
    ['<branchFilterType>NameBasedFilter</branchFilterType><includeBranchesSpec>dev, ma*</includeBranchesSpec>', true],
    ['<branchFilterType>NameBasedFilter</branchFilterType><includeBranchesSpec>dev</includeBranchesSpec>', false],
    ['<branchFilterType>NameBasedFilter</branchFilterType><excludeBranchesSpec>main</excludeBranchesSpec>', false],
    ['<branchFilterType>All</branchFilterType><includeBranchesSpec>dev</includeBranchesSpec>', true],
    ['<branchFilterType>RegexBasedFilter</branchFilterType><targetBranchRegex>rel.*</targetBranchRegex>', false],
    ['<ciSkip>true</ciSkip>', false],
  ])("the GitLab plugin's %s", (fields, wanted) => {
    const job = freestyle(
      'true',
      git(URL, '**') + triggers(trigger('com.dabsquared.gitlabjenkins.GitLabPushTrigger', fields)),
    );
    expect(wants(job, { commits: [commit('a', { message: 'Bump [ci-skip]' })] })).toBe(wanted);
  });
});

it('takes the commit of an annotated tag, and no other event of a system hook', () => {
  const tag = pushOf(URL, { ref: 'refs/tags/v1', checkout_sha: commitId(3) });
  expect(read(tag).commit).toBe(commitId(3));
  expect(read({ event_name: 'project_create' })).toBeNull();
});

describe("an inline script's triggers", () => {
  const script = `pipeline {
    triggers {
      cron '''TZ=UTC
        H 3 * * *'''
      pollSCM("H/5 * * * *"); upstream(upstreamProjects: 'lib, /tools', threshold: hudson.model.Result.UNSTABLE)
    }
    stages { stage('a') { steps { echo "cron('H 4 * * *')" } } }
  }`;

  it("replace the job's own of their kind", () => {
    expect(readTriggers(parseXml(pipeline(script, pipelineTriggers(timer('@hourly')))), 'team/app')).toMatchObject({
      timers: ['TZ=UTC\n        H 3 * * *'],
      polls: true,
      upstream: [
        { job: 'team/lib', fallback: 'lib', threshold: 'UNSTABLE' },
        { job: 'tools', fallback: null },
      ],
    });
  });

  it('are left empty in a copy, on the same lines', () => {
    const inert = scriptWithoutTriggers(script);
    expect(readTriggers(parseXml(pipeline(inert)), 'app')).toMatchObject({ timers: [], upstream: [] });
    expect(inert.split('\n').slice(5)).toEqual(script.split('\n').slice(5));
    expect(inert).toContain('pollSCM("")');
  });

  it.each([
    "if (env.NIGHTLY) properties([pipelineTriggers([cron('@daily')])])",
    'properties([pipelineTriggers([cron("${minute} * * * *")])])',
  ])('are left to the run where only Groovy can tell: %s', (open) => {
    expect([readTriggers(parseXml(pipeline(open)), 'app').timers, scriptWithoutTriggers(open)]).toEqual([[], open]);
  });
});
