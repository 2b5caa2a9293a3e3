import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { NEWEST_VERSION, type SimulatorOptions } from '../../src/devtools/simulator';
import { UPDATE_SITE } from '../../src/devtools/simulator/plugins/update-center';
import { ContractController, PASSWORD, REAL } from './contract-controller';
import { loadDifferences, saveDifferences } from './differences';
import { loadRecording, type RecordedResponse, Replay } from './replay';
import { simulated } from './simulated-version';

interface Scenario {
  options?: SimulatorOptions;
  /** Why it can't run against a Jenkins that the tests didn't set up. */
  needs?: string;
  /** Steps that the simulator doesn't play, by the reason. */
  leftOut?: Record<string, number[]>;
  /** Steps that depend on how a real Jenkins was set up. */
  leftOutOnReal?: Record<string, number[]>;
  /** Steps in which an older version differs in a way that the simulator doesn't play. */
  leftOutOnOlder?: Record<string, number[]>;
  /** What the simulator says in place of pieces of the recording's JSON. */
  standIns?: Record<string, string>;
}

const steps = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

const FOLDERS_ONLY = { plugins: ['cloudbees-folder'] };
const RESTART = 'a restart';
const NEVER_RESUMED = 'an older Pipeline plugin never takes up a node block that waited at the crash';
const CONSOLE = "the script console knows only the scheduler's scripts";

const SCENARIOS: Record<string, Scenario> = {
  auth: {
    leftOutOnOlder: {
      'the page has another title': [5],
      'these need the password, and were not recorded': steps(13, 29),
    },
    leftOutOnReal: { 'the password is not known': steps(13, 29) },
  },
  'build-abort': { leftOut: { 'a shell does not trap signals': steps(19, 28) } },
  'clean-restart': {
    needs: RESTART,
    leftOutOnOlder: {
      'the build that was running is gone, as after a crash': [15, 26],
      'an offline node stays so': [35],
    },
    leftOut: { 'the log holds a stack trace of the dying JVM': [16] },
  },
  'context-path': {
    needs: 'a context path',
    options: { contextPath: '/jenkins' },
    leftOutOnOlder: { 'Jetty redirects with 302': [1] },
  },
  'crash-loses-queue': { needs: RESTART, leftOut: { [CONSOLE]: [27] } },
  'crash-runs-build-twice': { needs: RESTART },
  'delete-while-building': { leftOutOnOlder: { 'a running build can be deleted': [5, 6] } },
  'identity-and-polls': {
    leftOutOnOlder: { 'a range past the end is an error': [18] },
    leftOut: { 'the description says "simulated"': [0], 'the monitors have data from the start': [3] },
  },
  'job-names': { leftOutOnReal: { 'the prefix makes the longest name too long': [27, 29] } },
  'missing-plugin': { needs: 'no plugin but Folders', options: FOLDERS_ONLY },
  'next-build-number': { leftOut: { [CONSOLE]: steps(12, 16) } },
  'node-offline': { leftOut: { [CONSOLE]: steps(15, 21) } },
  'parameters-large': { leftOutOnOlder: { 'Java and Jetty word these otherwise': [12, 16, 18] } },
  'pipeline-clean-restart': { needs: RESTART, leftOut: { 'the script is not unwound at shutdown': [11] } },
  'pipeline-crash-resume': {
    needs: RESTART,
    leftOutOnReal: { [NEVER_RESUMED]: [25] },
    leftOutOnOlder: { [NEVER_RESUMED]: [17, 19, 27, 32], 'the reason is shorter': [30, 34] },
    leftOut: { 'a resumed run has its executors back at once': [16] },
  },
  'pipeline-stop-term-kill': {
    leftOutOnOlder: { 'the log also has the exit code': [6, 14, 31] },
    leftOutOnReal: { 'a periodic sweep frees the executor of a killed run': [28, 41] },
  },
  'pipeline-workspace': { leftOut: { [CONSOLE]: [20] } },
  'plugin-install': {
    needs: 'an update site, and no plugins',
    options: {
      plugins: [],
      updateCenter: {
        'cloudbees-folder': { version: '6.1100.ve9eed61d16c4' },
        broken: { version: '1.0', fails: 'download' },
      },
    },
    leftOut: { 'the list is there from the start': [0], 'the next step waits for long enough': [5] },
    standIns: { '"{{WHY_UPDATE_SITE_IS_UNREACHABLE}}"': 'null', '{{UPDATE_SITE}}': UPDATE_SITE },
  },
  'plugin-manager': {
    needs: 'no plugin but Folders',
    options: FOLDERS_ONLY,
    leftOutOnOlder: { 'Folders needs another plugin there': [0, 1, 2] },
    leftOut: { 'there is no set-up wizard': [10], 'plugins are not disabled': [11, 12] },
  },
  'queue-item-expiry': { needs: 'five minutes' },
  'result-before-end': { leftOutOnOlder: { 'this moment is too short to be recorded': [2] } },
  'root-url': { leftOut: { [CONSOLE]: [3, 6, 7] } },
  'script-text': {
    leftOut: { [CONSOLE]: [...steps(0, 5), 9] },
    leftOutOnReal: { 'the password is not known': [8] },
  },
  'trigger-endpoints': { leftOutOnOlder: { 'a GET is refused in other words': [8, 28] } },
  'trigger-merging': { leftOutOnOlder: { 'a queue item has no page': [10] } },
  'wipe-workspace': { leftOut: { [CONSOLE]: [19, 21, 23] } },
};

const names = readdirSync(join(__dirname, 'recordings'))
  .filter((file) => file.endsWith('.json'))
  .map((file) => file.replace('.json', ''))
  .filter((name) => simulated.version === NEWEST_VERSION || name in loadDifferences(simulated.version));

const { RealJenkins } =
  process.env.JENKINS_RECORD && process.env.JENKINS_WAR ? require('../jenkins/real-jenkins') : { RealJenkins: null };

/** To record a scenario that `needs` something, a real Jenkins is started for it. */
async function controllerFor(name: string, { needs, options }: Scenario = {}) {
  if (!needs) return ContractController.open(options);
  if (!RealJenkins) return ContractController.simulate(options);
  // Folders depends on the icons.
  const plugins = options?.plugins?.length ? [...options.plugins, 'ionicons-api'] : name.startsWith('pipeline-');
  return ContractController.own(
    await RealJenkins.start({ plugins, contextPath: options?.contextPath, password: PASSWORD }),
  );
}

test.each(names)(
  '%s is answered as recorded',
  async (name) => {
    const { options, leftOut, leftOutOnReal, leftOutOnOlder, standIns = {} } = SCENARIOS[name] ?? {};
    const controller = await controllerFor(name, SCENARIOS[name]);
    const version = await controller.version(options?.contextPath);
    const isOlder = version !== NEWEST_VERSION;
    const isRecording = isOlder && controller.real && Boolean(process.env.JENKINS_RECORD);
    const omitted = Object.values({
      ...leftOut,
      ...(controller.real ? leftOutOnReal : isOlder && leftOutOnOlder),
    }).flat();
    const recording = Object.entries(standIns).reduce(
      (json, [piece, standIn]) => json.replaceAll(piece, standIn),
      JSON.stringify(loadRecording(name)),
    );
    const script = JSON.parse(recording);
    const differences: Record<number, RecordedResponse> = (!isRecording && loadDifferences(version)?.[name]) || {};
    for (const [index, response] of Object.entries(differences)) script[index].response = response;
    const replay = new Replay(controller, options?.contextPath, isRecording);
    try {
      for await (const { index, actual, recorded, response } of replay.play(script, omitted)) {
        if (isRecording && response && !isDeepStrictEqual(actual, recorded)) {
          differences[index] = response;
          continue;
        }
        expect(actual).toEqual(recorded);
      }
      if (isRecording) saveDifferences(version, name, differences);
    } finally {
      await controller.close();
    }
  },
  REAL || process.env.JENKINS_RECORD ? 600_000 : 60_000,
);
