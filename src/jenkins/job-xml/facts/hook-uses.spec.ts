import { freestyle, pipeline } from '../../../../test/support/job-xml';
import { parseXml } from '../dom/xml';
import { readHookUses } from './hook-uses';

function needOf(xml: string) {
  const uses = readHookUses(parseXml(xml));
  return uses ? (uses.parts.find((part) => part === 'steps') ?? uses.parts[0] ?? 'one controller') : 'nothing';
}

it.each([
  ["build 'child'", 'steps'],
  ['def run = build(job: name)', 'steps'],
  ['build job: "a/${b}"', 'steps'],
  ['build name', 'steps'],
  ["steps.build job: 'x'", 'steps'],
  ["pipeline { options { lock resource: 'db' } }", 'steps'],
  ['milestone 1', 'steps'],
  ['milestone()', 'steps'],
  ["step([$class: 'CopyArtifact', projectName: 'x'])", 'steps'],
  ["@Library('shared') _", 'steps'],
  ["load 'more.groovy'", 'steps'],
  ['load path', 'steps'],
  ["library identifier: 'own@main', retriever: source", 'steps'],
  ["@org.jenkinsci.plugins.workflow.libs.Library('shared') _", 'steps'],
  ['echo "got ${build(job: name).result}"', 'steps'],
  ["class A { def go(context) { context.build job: 'x' } }\nnew A().go(this)", 'steps'],
  ["def dsl = steps\ndsl.lock('db') { }", 'steps'],
  ["when { triggeredBy 'TimerTrigger' }", 'history'],
  ['echo "${currentBuild.getBuildCauses()}"', 'history'],
  ['def version = "1.${currentBuild.number}"', 'history'],
  ["sh 'curl ${JOB_URL}lastSuccessfulBuild/artifact/a'", 'history'],
  ['properties([disableConcurrentBuilds(abortPrevious: true)])', 'supersede'],
  ['properties([disableConcurrentBuilds()])', 'nothing'],
  ['def run = currentBuild\necho run.previousBuild.result', 'history'],
  ['echo currentBuild.rawBuild.nextBuild.result', 'history'],
  ['def last = currentBuild.previousSuccessfulBuild\nsh "pull app:${last.number}"', 'history'],
  [
    "if (currentBuild.resultIsBetterOrEqualTo('SUCCESS')) currentBuild.setDescription(currentBuild.fullProjectName)",
    'nothing',
  ],
  ["when { changeset 'db/**' }", 'one controller'],
  ["post { fixed { echo 'x' } }", 'one controller'],
  ['echo "${currentBuild.previousBuild?.result}"', 'one controller'],
  ["sh 'git diff $GIT_PREVIOUS_COMMIT'", 'one controller'],
  ["stage('build') { sh 'make build lock' } // build 'x'", 'nothing'],
  ["docker.build('image')", 'nothing'],
  ["new A(this).go()\ndocker.build('image')", 'nothing'],
  ['def library = properties.load(text)\necho "${build}"', 'nothing'],
  ['def rebuild = currentBuild.result', 'nothing'],
])('%s needs %s', (script, need) => expect(needOf(pipeline(script))).toBe(need));

it('a Jenkinsfile may need all, and a freestyle job what it names', () => {
  const publishing = [
    'hudson.tasks.Mailer',
    'jenkins.plugins.slack.SlackNotifier',
    'hudson.plugins.ws__cleanup.WsCleanup',
  ].map((tag) => freestyle('make build', `<publishers><${tag}/></publishers>`));
  const jobs = [
    '<flow-definition><definition><scm/></definition></flow-definition>',
    ...publishing,
    freestyle('curl $JOB_URL'),
  ];
  expect(jobs.map(needOf)).toEqual(['steps', 'one controller', 'one controller', 'nothing', 'history']);
});
