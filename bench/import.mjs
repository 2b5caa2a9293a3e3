// Whether importing grows in step with the number of jobs, from a live Jenkins and from a copy of its home.
import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { itemFolderIn } from '../dist/interop/import/command-line/home-folder-source.js';
import { JenkinsClient } from '../dist/jenkins/client/jenkins-client.js';
import { FOLDER_XML } from '../dist/jenkins/client/job-calls.js';
import { ADMIN_TOKEN } from '../rig/api.mjs';
import { Cluster } from '../rig/cluster.mjs';
import { DIST } from '../rig/instance.mjs';
import { concurrentJob } from '../rig/job-xml.mjs';
import { SimulatedJenkins } from '../rig/simulator.mjs';
import { inSeconds, judge, machine, printTable, verify } from './lib/figures.mjs';
import { readInputs, sized } from './lib/inputs.mjs';

const TIMES_AS_MANY = sized(10, 1);
const TARGET = 12;
const PER_FOLDER = 50;

const { jobs: few } = readInputs({ jobs: [500, 4] });

const folderOf = (index) => `team-${Math.floor(index / PER_FOLDER)}`;
const nameOf = (index) => `${folderOf(index)}/job-${index}`;
const triggers = (xml) => `<triggers>${xml}</triggers>`;

/** In turn: a job with a timer, one downstream of that, a Pipeline, and a plain one. */
const KINDS = [
  () =>
    concurrentJob(
      'make',
      triggers('<hudson.triggers.TimerTrigger><spec>H H * * *</spec></hudson.triggers.TimerTrigger>'),
    ),
  (index) =>
    concurrentJob(
      'make test',
      triggers(
        `<jenkins.triggers.ReverseBuildTrigger><spec/><upstreamProjects>/${nameOf(index - 1)}</upstreamProjects></jenkins.triggers.ReverseBuildTrigger>`,
      ),
    ),
  (index) =>
    `<flow-definition><definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition"><sandbox>true</sandbox>
     <script>node('linux') { lock('stage-${index}') { sh 'make deploy' } }</script></definition></flow-definition>`,
  (index) => concurrentJob(`echo ${index}`),
];

/** Each folder comes before its jobs. */
const itemsOf = (count) =>
  Array.from({ length: count }, (_, index) => [
    ...(index % PER_FOLDER ? [] : [[folderOf(index), FOLDER_XML]]),
    [nameOf(index), KINDS[index % KINDS.length](index)],
  ]).flat();

const SOURCES = {
  async 'a simulated Jenkins'(items, work) {
    const jenkins = await SimulatedJenkins.start();
    const client = new JenkinsClient({ url: jenkins.url, username: 'admin', secret: jenkins.token });
    try {
      for (const [name, xml] of items) await client.jobs.create(name, xml);
      return await work(jenkins.url, { JENKINS_USER: 'admin', JENKINS_TOKEN: jenkins.token });
    } finally {
      client.close();
      await jenkins.close();
    }
  },
  async 'a home folder'(items, work) {
    const home = await mkdtemp(join(tmpdir(), 'jsched-bench-'));
    try {
      for (const [name, xml] of items) {
        await mkdir(itemFolderIn(home, name), { recursive: true });
        await writeFile(join(itemFolderIn(home, name), 'config.xml'), xml);
      }
      return await work(home);
    } finally {
      await rm(home, { recursive: true });
    }
  },
};

/** Into an empty installation with one controller, and then once more. The time is the whole command's. */
const measure = (count) => (from, variables) =>
  Cluster.run({}, async (cluster) => {
    await cluster.addSimulator('c1', { labels: ['linux'] });
    const command = [join(DIST, 'main.js'), 'import', '--from', from, '--json'];
    const env = { JSCHED_URL: cluster.first.url, JSCHED_TOKEN: ADMIN_TOKEN, ...variables };
    const timed = async (action) => {
      const began = performance.now();
      const { stdout } = await promisify(execFile)(process.execPath, command, {
        env,
        cwd: cluster.sandbox.folder,
        maxBuffer: Infinity,
      });
      const ms = performance.now() - began;
      return { ms, whole: JSON.parse(stdout).items.filter((it) => it.action === action).length === count };
    };
    return { first: await timed('create'), again: await timed('none') };
  });

const many = few * TIMES_AS_MANY;
const rows = [];
for (const [source, withSource] of Object.entries(SOURCES)) {
  const small = await withSource(itemsOf(few), measure(few));
  const large = many === few ? small : await withSource(itemsOf(many), measure(many));
  rows.push({ title: `from ${source}`, small: small.first, large: large.first });
  rows.push({ title: '  the same again', small: small.again, large: large.again });
}

console.log(machine);
printTable([
  ['', `${few} jobs`, `${many} jobs`, 'ratio'],
  ...rows.map(({ title, small, large }) => [
    title,
    inSeconds(small.ms),
    inSeconds(large.ms),
    (large.ms / small.ms).toFixed(1),
  ]),
]);
verify(
  'every job is imported, and found unchanged the second time',
  rows.every(({ small, large }) => small.whole && large.whole),
);
judge(
  `${many} jobs take at most ${TARGET} times as long as ${few}`,
  rows.every(({ small, large }) => large.ms <= TARGET * small.ms),
);
