import { freestyle, pipeline } from '../../../../test/support/job-xml';
import {
  BLOCK_DOWNSTREAM,
  BLOCK_UPSTREAM,
  buildBlocker,
  NO_CONCURRENCY,
  noConcurrency,
  properties,
  throttle,
} from '../../../../test/support/order-xml';
import { abortsPrevious, isSerial } from '../../../jobs/versions/order-of-version';
import { parseXml, writeXml } from '../dom/xml';
import { readJobFacts } from './job-facts';
import { SCRIPTED_TRACKER } from './job-triggers';
import { leaveOrderToScheduler } from './order-rules';

const factsOf = (xml: string) => readJobFacts(parseXml(xml));
const declarative = (options: string) => pipeline(`pipeline {\n agent any\n options {\n ${options}\n }\n stages {} }`);
const matrix = (extra: string) => `<matrix-project>${extra}</matrix-project>`;
const OF_CONFIGURATIONS = properties(
  throttle({ categories: ['db'], matrixOptions: '<throttleMatrixConfigurations>true</throttleMatrixConfigurations>' }),
);
const TRACKED = `<actions><${SCRIPTED_TRACKER}><jobPropertyDescriptors><string>${NO_CONCURRENCY}</string></jobPropertyDescriptors></${SCRIPTED_TRACKER}></actions>`;
const ABORTS = properties(noConcurrency(true));

it.each<[string, string, object?]>([
  ['concurrent', pipeline('echo "disableConcurrentBuilds"')],
  ['serial', pipeline('', properties(noConcurrency(false)))],
  ['aborts', pipeline('', ABORTS)],
  ['aborts', declarative('disableConcurrentBuilds(abortPrevious: true)')],
  ['aborts', declarative('timestamps()\n disableConcurrentBuilds abortPrevious: true')],
  ['serial', declarative('disableConcurrentBuilds(abortPrevious: false)')],
  ['aborts', pipeline('properties([disableResume(), disableConcurrentBuilds(abortPrevious: true)])')],
  ['serial', pipeline('properties([disableConcurrentBuilds()])', ABORTS)],
  // Only a run can tell what these two declare.
  ['serial', declarative('disableConcurrentBuilds(abortPrevious: params.FAST)')],
  ['serial', pipeline('if (x) { properties([disableConcurrentBuilds(abortPrevious: true)]) }')],
  ['aborts', declarative('disableConcurrentBuilds(abortPrevious: params.FAST)'), { order: { abortPrevious: true } }],
  ['serial', pipeline('', ABORTS), { order: { abortPrevious: false } }],
  ['aborts', pipeline('', ABORTS), { order: {} }],
  // An earlier release took any form of the property for serial.
  ['aborts', pipeline('', ABORTS), { serial: true }],
  // The script had set the property on the Jenkins that the job came from, and may no longer.
  ['aborts', pipeline('', TRACKED + ABORTS)],
  ['concurrent', pipeline('', TRACKED + ABORTS), { order: {} }],
])('%#: the job is %s', (expected, xml, learned = null) => {
  const version = { facts: factsOf(xml), learned } as never;
  expect([isSerial(version), abortsPrevious(version)]).toEqual([expected === 'serial', expected === 'aborts']);
});

it.each<[string, object | undefined]>([
  [
    freestyle('make', properties(throttle({ throttleEnabled: false }), buildBlocker('a', { blockLevel: '' }))),
    undefined,
  ],
  [freestyle('make', BLOCK_UPSTREAM + BLOCK_DOWNSTREAM), { blockedBy: ['upstream', 'downstream'] }],
  [
    freestyle('make', properties(throttle({ maxConcurrentTotal: 3, maxConcurrentPerNode: '' }))),
    { own: { throttle: { own: { maxTotal: 3, maxPerNode: 0 }, categories: [], takesExecutor: true } } },
  ],
  [
    freestyle('make', properties(buildBlocker('a.*\n b', { blockLevel: 'NODE', scanQueueFor: 'ALL' }))),
    { own: { blocker: { patterns: ['a.*', 'b'], perNode: true, scansQueue: true } } },
  ],
  [
    declarative(`throttleJobProperty(categories: ['db', 'gpu'], throttleEnabled: true, throttleOption: 'category',
      limitOneJobWithMatchingParams: true, paramsToUseForLimit: 'A, B')`),
    {
      script: { throttle: { own: null, categories: ['db', 'gpu'], takesExecutor: false, sameParameters: ['A', 'B'] } },
    },
  ],
  [
    pipeline(`properties([[$class: 'ThrottleJobProperty', maxConcurrentTotal: 2, throttleEnabled: true]])`),
    { script: { throttle: { own: { maxTotal: 2, maxPerNode: 0 }, categories: [], takesExecutor: false } } },
  ],
  [declarative('throttleJobProperty(categories: [name], throttleEnabled: true)'), undefined],
  [matrix(properties(throttle({ matrixOptions: '<throttleMatrixBuilds>false</throttleMatrixBuilds>' }))), undefined],
])('%#: reads its rules, which need no plugin', (xml, expected) => {
  const { order, plugins } = factsOf(xml);
  expect([order, plugins.filter((name) => /throttle|blocker/.test(name))]).toEqual([expected, []]);
});

it.each([
  [freestyle('make', properties(buildBlocker('(a|b)+'))), 'one name on each line'],
  [matrix(`${OF_CONFIGURATIONS}<executionStrategy class="other.Strategy"/>`), 'classic execution strategy'],
])('%#: is refused with the cure', (xml, cure) => expect(() => factsOf(xml)).toThrow(cure));

it.each([
  [
    freestyle('', BLOCK_UPSTREAM + properties(throttle({}), buildBlocker('a'), noConcurrency(true))),
    '<project><properties/><builders>',
  ],
  [pipeline('', properties(noConcurrency(false))), noConcurrency(false)],
  [matrix(OF_CONFIGURATIONS), '<runSequentially>true</runSequentially>'],
])("%#: the copy is left with what can't get in the scheduler's way", (xml, expected) => {
  const root = parseXml(xml);
  leaveOrderToScheduler(root);
  expect(writeXml(root)).toContain(expected);
});
