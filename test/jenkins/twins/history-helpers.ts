import { execFileSync } from 'node:child_process';
import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { submitter } from '../../stories/inputs';
import { realRepository } from '../../stories/repositories';
import { accessTo, type Api, bodyOf } from '../../support/api';
import { byHand } from '../../support/by-hand';
import { shell } from '../../support/job-xml';
import { slowly } from '../real-jenkins';
import { type Run, type Side, twins } from './twin';

/** Runs a build with each of the values, one after the other, and gives what each saw. */
export async function inTurn(side: Side, job: string, values: object[], before?: (index: number) => unknown) {
  const seen: string[][] = [];
  for (const [index, each] of values.entries()) {
    before?.(index);
    seen.push(await (await side.start(job, each)).seen());
  }
  return seen;
}

export const endingAs = (...results: string[]) => results.map((AS) => ({ AS }));

/** A repository whose commits are called c1, c2 and so on in what a story returns. */
export async function namedCommits() {
  const repository = await realRepository();
  const commits: string[] = [];
  return {
    url: repository.url,
    push: (files?: Record<string, string>) => commits.push(repository.push(files)),
    git: (...words: string[]) => execFileSync('git', words, { cwd: repository.url }),
    named: (seen: unknown) =>
      JSON.parse(
        commits.reduce((text, commit, index) => text.replaceAll(commit, `c${index + 1}`), JSON.stringify(seen)),
      ),
  };
}

export async function registerAgain(changes: object) {
  const registration = { ...accessTo(twins.controllers[0]), capabilities: { labels: ['twin-a'] }, ...changes };
  bodyOf(await twins.api.put('/controllers/a', registration));
}

let aliceOnFleet: Api;

/** Answers a run's input step `Go` as the user alice. */
export async function answerAsAlice(side: Side, job: string, run: Run, verb: 'proceed' | 'abort', values = {}) {
  if (side.api) {
    const alice = (aliceOnFleet ??= await submitter(side.api, 'alice'));
    await slowly(async () => (await alice.read(`/builds/${run.id}/inputs`)).items.length > 0);
    return alice
      .post(`/builds/${run.id}/inputs/Go/${verb}`, verb === 'proceed' ? { parameters: values } : undefined)
      .expect(204);
  }
  const [jenkins] = side.controllers;
  const token =
    await jenkins.script(`def user = User.getById('alice', false) ?: Jenkins.get().securityRealm.createAccount('alice', UUID.randomUUID().toString())
    print user.getProperty(jenkins.security.ApiTokenProperty).generateNewToken('tests').plainValue`);
  const parameter = Object.entries(values).map(([name, value]) => ({ name, value }));
  const query = new URLSearchParams({ json: JSON.stringify({ parameter }) });
  const path = `${jobPath(job)}/${await run.number()}/input/Go/${verb}?${query}`;
  await slowly(() => byHand({ url: jenkins.url, user: 'alice', token }, path).then(() => true));
}

export const NUMBERS =
  'echo "seen ${[currentBuild.number, currentBuild.id, currentBuild.displayName, env.BUILD_NUMBER, env.BUILD_TAG]}"';
export const GIT_VARIABLES =
  'echo "seen $BUILD_NUMBER $GIT_COMMIT ${GIT_PREVIOUS_COMMIT:--} ${GIT_PREVIOUS_SUCCESSFUL_COMMIT:--}"';

export function matrix(command: string, extra: string, wrappers = '') {
  const axis =
    '<hudson.matrix.TextAxis><name>OS</name><values><string>a</string><string>b</string></values></hudson.matrix.TextAxis>';
  return `<matrix-project>${extra}<axes>${axis}</axes><builders>${shell(command)}</builders><publishers/>
    <buildWrappers>${wrappers}</buildWrappers></matrix-project>`;
}
