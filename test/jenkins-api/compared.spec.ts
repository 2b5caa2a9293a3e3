import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { OLDEST_VERSION } from '../../src/devtools/simulator';
import { setup } from './remote';
import { tour } from './tour';

/**
 * Our answers against a real Jenkins': those of JENKINS_URL, which must be idle, or else the recorded ones. With
 * JENKINS_RECORD=1 the recording is written anew. docs/using/jenkins-api.md explains each difference.
 */
const RECORDING = join(__dirname, 'jenkins-answers.json');
const { JENKINS_URL, JENKINS_USER, JENKINS_TOKEN, JENKINS_RECORD } = process.env;

async function jenkinsAnswers() {
  if (!JENKINS_URL) return JSON.parse(readFileSync(RECORDING, 'utf8'));
  const answers = await tour(
    JENKINS_URL.replace(/\/$/, ''),
    JENKINS_USER,
    JENKINS_TOKEN,
    `tour-${randomBytes(4).toString('hex')}`,
  );
  if (JENKINS_RECORD) writeFileSync(RECORDING, `${JSON.stringify(answers, null, 1)}\n`);
  return answers;
}

/** A field that one side lacks is named once, wherever that is. */
function differences(theirs, ours, path: string[] = []): string[] {
  // We say why more often than Jenkins does.
  if (isDeepStrictEqual(theirs, ours) || (path.at(-1) === 'x-error' && ours)) return [];
  if (ours === undefined && path.length > 2) return [`we lack ${path.at(-1)}`];
  if (theirs && ours && typeof theirs === 'object' && theirs.length === ours.length)
    return Object.keys({ ...theirs, ...ours }).flatMap((key) => differences(theirs[key], ours[key], [...path, key]));
  return [`${path.join('.')}: ${JSON.stringify(theirs)} there, ${JSON.stringify(ours)} here`];
}

const KNOWN = [
  'bad tree.status: 500 there, 400 here',
  'computer.json.computer.0._class: "hudson.model.Hudson$MasterComputer" there, "hudson.slaves.SlaveComputer" here',
  'bad XML.status: 500 there, 400 here',
  'copy.location: "/job/team/job/twin/configure" there, "/job/team/job/twin/" here',
  'copied.json.buildable: false there, true here',
  'rename.location: "/job/team/job/stuck" there, "/job/team/job/stuck/" here',
  'we lack scm',
  'bad choice.status: 500 there, 400 here',
  'cancel a left item.status: 500 there, 409 here',
  'ended build.json.builtOn: "" there, "one" here',
  'we lack changeSet',
  'we lack culprits',
  'artifact.content-type: "text/plain" there, "application/octet-stream" here',
  'we lack changeSets',
  'waiting job.json.nextBuildNumber: 1 there, 2 here',
  'cancel.location: undefined there, "/" here',
  'cancelQueue.status: 204 there, 302 here',
  'cancelQueue.location: undefined there, "/" here',
  'create in other letter case.status: 200 there, 400 here',
];

/** We answer as the newest Jenkins does. */
const OF_THE_OLDEST = [
  'parameters that it lacks.status: 500 there, 400 here',
  'Pipeline at depth 1.json.disabled: undefined there, false here',
];

it('answers as Jenkins does, but for the known differences', async () => {
  const { api, remote } = await setup();
  await api.addController('one');
  const [theirs, ours] = await Promise.all([jenkinsAnswers(), tour(remote.base, 'robot', api.token, 'tour')]);
  const version = JENKINS_URL && (await fetch(JENKINS_URL)).headers.get('x-jenkins');
  expect(new Set(differences(theirs, ours))).toEqual(
    new Set([...KNOWN, ...(version === OLDEST_VERSION ? OF_THE_OLDEST : [])]),
  );
}, 180_000);
