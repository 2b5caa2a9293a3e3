import { DEFAULT_PLUGINS, type SimulatedJenkins, type SimulatorOptions } from '../../src/devtools/simulator';
import { systemClock } from '../../src/devtools/simulator/clock';
import { ControllerPoller } from '../../src/health/controller-poller';
import { type Api, bodyOf } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { until } from '../support/until';

export const has = (text: string) => expect.stringContaining(text);

/** Replaces the pause between health polls. A poll that is asked for sooner still happens. */
export function pollEvery(ms: number) {
  const isDue = Object.getOwnPropertyDescriptor(ControllerPoller.prototype, 'isDue').value;
  const spy = jest.spyOn(ControllerPoller.prototype, 'isDue').mockImplementation(function (
    this: ControllerPoller,
    now,
  ) {
    return isDue.call(this, now, ms);
  });
  onCleanup(() => spy.mockRestore());
}

/** The system's clock, which a test can put forward. */
export function leapingClock() {
  let ahead = 0;
  return { ...systemClock, now: () => Date.now() + ahead, leap: (hours: number) => (ahead += hours * 3_600_000) };
}

/** A controller that has `lint` 1.0, and whose update center offers 2.0 and a plugin that it lacks. */
export const withOutdatedPlugin = (rest: SimulatorOptions & { capabilities?: object } = {}) => ({
  plugins: [...DEFAULT_PLUGINS, 'lint'],
  pluginVersions: { lint: '1.0' },
  updateCenter: { lint: { version: '2.0' }, fresh: { version: '1.0' } },
  ...rest,
});

export async function addControllers(api: Api, names: string, options: Parameters<Api['addController']>[1] = {}) {
  const fleet: SimulatedJenkins[] = [];
  for (const name of names) fleet.push(await api.addController(name, options));
  return fleet;
}

/** The paths of the POSTs that the controller gets from now on, apart from the loading of the hook and the set-up of its node. */
export function postsTo(jenkins: SimulatedJenkins) {
  const paths: string[] = [];
  const isOfHook = (request) =>
    request.path.startsWith('/jsched-') || ['load-hook', 'set-up-node'].includes(scriptIn(request));
  jenkins.onRequest = (request) => request.method === 'POST' && !isOfHook(request) && paths.push(request.path);
  return paths;
}

/** The name of the scheduler's script that a request to the console holds. */
export const scriptIn = ({ body }: { body: string }) =>
  /^\/\/ Jenkins Scheduler: (\S+)/.exec(new URLSearchParams(body).get('script') ?? '')?.[1];

/** Leaves the requests that `matches` unanswered until `open` is called. */
export function withholdAnswers(jenkins: SimulatedJenkins, matches: (url: string, script?: string) => boolean) {
  let held = 0;
  jenkins.onRequest = (request) => {
    jenkins.faults = { silent: matches(request.url, scriptIn(request)) };
    if (jenkins.faults.silent) held++;
  };
  const open = () => Object.assign(jenkins, { onRequest: undefined, faults: {} });
  return { reached: () => until(() => held > 0), open };
}

export const beginOperation = async (api: Api, kind: string, body: object) =>
  bodyOf(await api.post(`/operations/${kind}`, body), 202);

export function operationIs(api: Api, { id }: { id: number }, expected: object) {
  return until(async () => {
    const operation = await api.read(`/operations/${id}`);
    expect(operation).toMatchObject(expected);
    return operation;
  });
}

export const operationEnded = (api: Api, operation: { id: number }) =>
  operationIs(api, operation, { finishedAt: expect.any(String) });
export const runOperation = async (api: Api, kind: string, body: object) =>
  operationEnded(api, await beginOperation(api, kind, body));
export const phasesOf = ({ steps }) => steps.map(({ phase }) => phase);

export const alertsOf = async (api: Api, kind: string) => (await api.read(`/alerts?kind=${kind}`)).items;
export const alertIs = (api: Api, kind: string, expected: object) =>
  until(async () => expect(await alertsOf(api, kind)).toMatchObject([expected]) ?? true);
export const auditOf = async (api: Api, action: string) => (await api.read(`/audit?action=${action}`)).items;
