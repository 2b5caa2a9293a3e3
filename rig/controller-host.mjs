// The process of one simulated Jenkins. It takes orders from ControllerProcess, and notes every trigger that reaches its port,
// including those that a fault keeps from Jenkins and so from its ledger.
import { appendFileSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { SimulatedJenkins } from './simulator.mjs';

const options = JSON.parse(process.argv[2]);

/** Between two turns of the event loop, so that Jenkins' records and the ledger are never caught apart. */
const die = () => setImmediate(() => process.kill(process.pid, 'SIGKILL'));

let lastingFaults = {};
let triggerFaults = [];
let saveQueueFor;
let poison;
/** By marker. Where the hook runs, a build's URL comes just before its trigger and not in it. */
const announcedUrls = new Map();

const jenkins = await SimulatedJenkins.start({
  resumeMs: 300,
  ...options,
  onExecution(execution) {
    process.send({ execution });
    if (poison && execution.parameters.REF === poison && !execution.finishedAt) die();
  },
});

jenkins.onRequest = ({ path, body }) => {
  jenkins.faults = lastingFaults;
  const start = path === '/jsched-history/' && JSON.parse(body).start;
  if (start) announcedUrls.set(start.marker, start.links.BUILD_URL);
  if (!path.endsWith('/buildWithParameters')) return;
  const form = new URLSearchParams(body);
  const marker = form.get('JSCHED_ATTEMPT');
  const url = form.get('BUILD_URL') ?? announcedUrls.get(marker);
  const trigger = triggerFaults.shift();
  jenkins.faults = { ...lastingFaults, trigger };
  const arrival = {
    at: Date.now(),
    ref: form.get('REF'),
    marker,
    sender: URL.canParse(url) ? new URL(url).host : null,
    faults: jenkins.faults,
  };
  appendFileSync(join(options.home, 'arrivals.jsonl'), `${JSON.stringify(arrival)}\n`);
  // By then the item is in the queue, and has not left it.
  if (arrival.ref === saveQueueFor) process.nextTick(() => jenkins.saveQueue());
};

const orders = {
  die,
  setFaults: (faults) => (lastingFaults = faults),
  spoilTriggers: (faults) => (triggerFaults = faults),
  unspoiled: () => triggerFaults.length,
  saveQueueFor: (ref) => (saveQueueFor = ref),
  dieOf: (ref) => (poison = ref),
  holds: (ref) => jenkins.holds.some(({ executionId }) => jenkins.executions[executionId].parameters.REF === ref),
  backUp: (file) => copyFileSync(join(options.home, 'disk.jsonl'), file),
};

process.on('message', ({ id, order, argument }) => process.send({ id, result: orders[order](argument) }));
process.on('SIGTERM', () => void jenkins.close().then(() => process.exit(0)));
process.send({ id: 'ready' });
