import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { RESULT_OF } from '../../../src/builds/lifecycle/run-results';
import { jobPath } from '../../../src/jenkins/syntax/job-name';
import { accessTo, type Api, bodyOf } from '../../support/api';
import { byHand, readOn } from '../../support/by-hand';
import { beforeAllTests } from '../../support/cleanup';
import { startScheduler } from '../../support/scheduler';
import { until } from '../../support/until';
import { RealJenkins } from '../real-jenkins';

// A twin test runs one story on a plain Jenkins and on a fleet of two controllers, and compares all that it observes.

const slowly = <T>(check: () => T | Promise<T>) => until(check, 90_000);

const EXECUTORS = 4;
const NAMES = ['a', 'b'];

export interface Run {
  /** On the fleet, the build's id. */
  id?: number;
  number(): Promise<number>;
  /** Waits for its result, in Jenkins' words. */
  ended: () => Promise<string>;
  log(): Promise<string>;
  /** The rest of the lines that begin with "seen ", once it has ended. */
  seen(): Promise<string[]>;
  reaches(text: string): Promise<unknown>;
  stop(): Promise<unknown>;
}

export interface Side {
  /** On the fleet only. */
  api?: Api;
  controllers: RealJenkins[];
  /** A name that no other story has, and that is the same on both sides. */
  name: (name: string) => string;
  /** `on` keeps the job on one of the fleet's controllers. Otherwise its builds alternate. */
  save(name: string, xml: string, options?: { on?: 0 | 1; policy?: object }): Promise<unknown>;
  /** On a plain Jenkins it returns when the run has left the queue, unless `queued` is set. */
  start(name: string, parameters?: object, options?: { on?: 0 | 1; queued?: boolean }): Promise<Run>;
  /** Waits for a build that something else starts. */
  find(name: string, number: number): Promise<Run>;
}

function runOf(parts: Pick<Run, 'id' | 'number' | 'log' | 'stop'> & { result: () => Promise<string | null> }): Run {
  const ended = () => slowly(parts.result);
  const seen = async () => {
    await ended();
    return [...(await parts.log()).matchAll(/^seen (.*?)\r?$/gm)].map(([, rest]) => rest);
  };
  return { ...parts, ended, seen, reaches: (text) => slowly(async () => (await parts.log()).includes(text)) };
}

function plainSide(jenkins: RealJenkins, name: Side['name']): Side {
  const run = (job: string, number: () => Promise<number>) => {
    const path = async () => `${jobPath(job)}/${await number()}`;
    const log = async () => readOn(jenkins, `${await path()}/consoleText`);
    return runOf({
      number,
      log,
      stop: async () => byHand(jenkins, `${await path()}/stop`),
      result: async () => {
        const { building, result } = await jenkins.json(await path(), 'building,result');
        return !building && (await log()).includes('Finished: ') ? result : null;
      },
    });
  };
  return {
    controllers: [jenkins],
    name,
    async save(job, xml) {
      const parts = job.split('/');
      for (const [index, part] of parts.entries()) {
        const [parent, path] = [index, index + 1].map((end) => (end ? jobPath(parts.slice(0, end).join('/')) : ''));
        const isJob = index === parts.length - 1;
        if (!(await jenkins.send(`${path}/api/json?tree=name`)).ok)
          await byHand(
            jenkins,
            `${parent}/createItem?name=${encodeURIComponent(part)}`,
            isJob ? xml : '<com.cloudbees.hudson.plugins.folder.Folder/>',
          );
        else if (isJob) await byHand(jenkins, `${path}/config.xml`, xml);
      }
      // Jenkins would work out in the background which job follows which.
      if (xml.includes('BuildTrigger')) await jenkins.script('Jenkins.get().rebuildDependencyGraph()');
    },
    async start(job, parameters = {}, { queued } = {}) {
      const { property } = await jenkins.json(jobPath(job), 'property[parameterDefinitions[name]]');
      const verb = property.some((it) => it.parameterDefinitions) ? 'buildWithParameters' : 'build';
      const query = new URLSearchParams({ ...parameters, delay: '0sec' });
      const answer = await jenkins.send(`${jobPath(job)}/${verb}?${query}`, { method: 'POST' });
      expect(answer.status).toBe(201);
      const item = new URL(answer.headers.get('location')).pathname.replace(/\/$/, '');
      let known: Promise<number>;
      const number = () =>
        (known ??= slowly(async () => (await jenkins.json(item, 'executable[number]')).executable?.number));
      if (!queued) await number();
      return run(job, number);
    },
    async find(job, number) {
      await slowly(async () => (await jenkins.send(`${jobPath(job)}/${number}/api/json?tree=number`)).ok);
      return run(job, async () => number);
    },
  };
}

function fleetSide(api: Api, controllers: RealJenkins[], name: Side['name'], alternates = true): Side {
  const [pinned, started] = [new Map<string, number>(), new Map<string, number>()];
  const labelOf = (on: number) => ({ requires: { labels: `twin-${NAMES[on]}` } });
  const run = ({ id, number }: { id: number; number: number }) =>
    runOf({
      id,
      number: async () => number,
      log: () => api.log({ id }),
      stop: async () => bodyOf(await api.post(`/builds/${id}/cancel`)),
      result: async () => RESULT_OF[(await api.read(`/builds/${id}`)).status],
    });
  return {
    api,
    controllers,
    name,
    save(job, xml, { on, policy } = {}) {
      pinned.set(job, on);
      return api.saveJob(job, xml, { warmUp: 0, ...(on !== undefined && labelOf(on)), ...policy });
    },
    async start(job, parameters = {}, { on = pinned.get(job) } = {}) {
      const count = started.get(job) ?? 0;
      started.set(job, count + 1);
      const where = on ?? (alternates ? count % 2 : undefined);
      return run(await api.submit(job, { parameters, ...(where !== undefined && labelOf(where)) }));
    },
    find: async (job, number) =>
      run(
        await slowly(async () =>
          (await api.read(`/builds?job=${encodeURIComponent(job)}`)).items.find((it) => it.number === number),
        ),
      ),
  };
}

export const twins: {
  plain?: RealJenkins;
  controllers?: RealJenkins[];
  api?: Awaited<ReturnType<typeof startScheduler>>;
} = {};

/** With JENKINS_KEEP, the controllers stay up in that folder for the next run, until its script `stop` ends them. */
export function startTwins() {
  beforeAllTests(async () => {
    const { JENKINS_KEEP } = process.env;
    const start = (name: string) =>
      RealJenkins.start({ executors: EXECUTORS, keepIn: JENKINS_KEEP && join(JENKINS_KEEP, name) });
    const [plain, ...controllers] = await Promise.all(['plain', ...NAMES].map(start));
    const api = await startScheduler();
    for (const [index, name] of NAMES.entries())
      bodyOf(
        await api.put(`/controllers/${name}`, {
          ...accessTo(controllers[index]),
          capabilities: { labels: [`twin-${name}`] },
        }),
      );
    for (const name of NAMES) {
      const features = await slowly(async () => {
        const all = (await api.read(`/controllers/${name}`)).features;
        return all.every(({ state }) => state !== 'pending') && all;
      });
      expect(features.filter(({ state }) => state === 'missing')).toEqual([]);
    }
    Object.assign(twins, { plain, controllers, api });
  });
}

type Story = (side: Side) => Promise<unknown>;

const stories: { title: string; story: Story; expected: unknown }[] = [];

function uniqueNames() {
  const unique = `-t${randomBytes(3).toString('hex')}`;
  const name = (plain: string) => plain + unique;
  const observe = async (story: Story, side: Side) =>
    JSON.parse(JSON.stringify(await story(side)).replaceAll(unique, ''));
  return { unique, name, observe };
}

/** `story` gives what it has observed. In that, the names of `side.name` lose what makes them unique. */
export function twin(title: string, story: Story, expected: unknown) {
  stories.push({ title, story, expected });
  it(title, async () => {
    const { name, observe } = uniqueNames();
    const sides = [plainSide(twins.plain, name), fleetSide(twins.api, twins.controllers, name)];
    const [plain, fleet] = await Promise.all(sides.map((side) => observe(story, side)));
    expect({ plain, fleet }).toEqual({ plain: expected, fleet: expected });
    expect(fleet).toEqual(plain);
  });
}

/**
 * Tells every story again with the hook unloaded: once alternating, and once where the scheduler chooses. Each must come out
 * the same, or get to a build that waits for the hook.
 */
export function twinsWithoutHook() {
  describe('without the hook', () => {
    beforeAll(async () => {
      bodyOf(await twins.api.put('/fleet', { loadHook: false }));
      for (const jenkins of twins.controllers)
        await slowly(async () => (await jenkins.send('/jsched-questions/', { method: 'POST' })).status === 404);
    });

    const tellings = stories.flatMap((story) => [true, false].map((alternates) => ({ ...story, alternates })));
    it.each(tellings)('no wrong green: $title, alternating $alternates', async ({ story, expected, alternates }) => {
      const { api, controllers } = twins;
      const { unique, name, observe } = uniqueNames();
      const unfinished = async () =>
        (await api.read('/builds?limit=100')).items.filter(
          ({ job, finishedAt }) => job.includes(unique) && !finishedAt,
        );
      // The story is left waiting for good, and asks the scheduler no more.
      let isOver = false;
      const ofStory = Object.create(api);
      ofStory.read = (path: string) => (isOver ? new Promise(() => {}) : api.read(path));
      const refused = slowly(
        async () =>
          isOver ||
          (await unfinished()).some(({ waiting }) => /^(missing_feature|history_elsewhere)$/.test(waiting?.reason)),
      ).then(() => expected);
      const observed = await Promise.race([
        refused,
        observe(story, fleetSide(ofStory, controllers, name, alternates)),
      ]).finally(async () => {
        isOver = true;
        for (const build of await unfinished()) await api.post(`/builds/${build.id}/cancel`);
      });
      expect(observed).toEqual(expected);
    });
  });
}
