import type { SimulatorOptions } from '../../src/devtools/simulator';
import { jobPath } from '../../src/jenkins/syntax/job-name';
import { Cli } from '../cli/jsched';
import { startJenkins } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { freestyle, shell } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

export const FOLDER = '<com.cloudbees.hudson.plugins.folder.Folder/>';
export const timer = (spec: string) =>
  `<triggers><hudson.triggers.TimerTrigger><spec>${spec}</spec></hudson.triggers.TimerTrigger></triggers>`;

export const startsAfter = (script: string, downstream: string, extra = '') =>
  `<project>${extra}<builders>${shell(script)}</builders><publishers><hudson.tasks.BuildTrigger><childProjects>${downstream}</childProjects>
  <threshold><name>SUCCESS</name><ordinal>0</ordinal><color>BLUE</color><completeBuild>true</completeBuild></threshold>
  </hudson.tasks.BuildTrigger></publishers></project>`;

export const PLAIN = freestyle('echo "=$BUILD_NUMBER"');

/** Does on a Jenkins what its users do by hand: create jobs, start builds and read them. */
export function jenkinsUser(jenkins: { url: string; token: string; user?: string }) {
  const json = async (name: string, tree: string) =>
    JSON.parse(await readOn(jenkins, `${jobPath(name)}/api/json?tree=${tree}`));
  const post = (name: string, action: string, xml?: string) => byHand(jenkins, `${jobPath(name)}/${action}`, xml);
  return {
    json,
    post,
    environment: { JENKINS_URL: jenkins.url, JENKINS_USER: jenkins.user ?? 'admin', JENKINS_TOKEN: jenkins.token },
    config: (name: string) => readOn(jenkins, `${jobPath(name)}/config.xml`),
    /** Creates the items in the order given, so a folder must come before its jobs. */
    async create(items: Record<string, string>) {
      for (const [name, xml] of Object.entries(items)) {
        const [, folder = '', leaf] = /^(?:(.*)\/)?(.*)$/.exec(name);
        await post(folder, `createItem?name=${encodeURIComponent(leaf)}`, xml);
      }
    },
    /** Returns the number of the build, once it has ended, or with `building` once it has begun. */
    async build(name: string, { action = 'build?delay=0sec', building = false } = {}) {
      const { nextBuildNumber: number } = await json(name, 'nextBuildNumber');
      await post(name, action);
      await until(
        async () =>
          expect((await json(name, 'lastBuild[number,building]')).lastBuild).toMatchObject({ number, building }) ??
          true,
        120_000,
      );
      return number;
    },
  };
}

/** A scheduler, a simulated Jenkins with these jobs, and a command line that reaches both. */
export async function setup(items: Record<string, string>, options: SimulatorOptions = {}) {
  const [api, jenkins] = await Promise.all([startScheduler(), startJenkins(options)]);
  const source = jenkinsUser(jenkins);
  await source.create(items);
  const cli = (await Cli.of(api)).with(source.environment);
  const job = (name: string) => api.read(`/jobs/${encodeURIComponent(name)}`);
  /** The exit code, and the rows of the report by their names. */
  async function report(line: string, ...more: string[]) {
    const { code, stdout, stderr } = await cli.run(line, ...more, '--json');
    if (!stdout) throw new Error(stderr);
    return { code, ...Object.fromEntries(JSON.parse(stdout).items.map((item) => [item.name, item])) };
  }
  return { api, jenkins, source, cli, job, report };
}
