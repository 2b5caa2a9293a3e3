import { freestyle, parameters, pipeline } from '../../rig/job-xml.mjs';

const PARAMETERS = parameters('REF', 'SECS', 'RESULT');

const shellJob = (concurrent) =>
  freestyle(
    'echo "$REF"\nsleep $SECS\ntest "$RESULT" = SUCCESS',
    `${PARAMETERS}<concurrentBuild>${concurrent}</concurrentBuild>`,
  );

const PIPELINE = pipeline(
  `node {
  sh "sleep \${params.SECS}"
  if (params.RESULT == 'FAILURE') { error 'as asked' }
  if (params.RESULT == 'UNSTABLE') { unstable 'as asked' }
}`,
  PARAMETERS,
);

const locking = (script) => pipeline(script, parameters('REF', 'SECS', 'RESULT', 'LOCK'));

/** A child takes its parent's time and result, and its REF with "-child". */
export const CHILD = 'upload';
const BUILD_CHILD = `build job: '/${CHILD}', propagate: false, parameters: [
  string(name: 'REF', value: "\${params.REF}-child"),
  string(name: 'SECS', value: params.SECS),
  string(name: 'RESULT', value: params.RESULT)
]`;

/** Seconds. It outlasts a late trigger and the fleet's silence. */
export const LOSS_TIMEOUT = 18;

const job = (configXml, onLoss, rest) => ({ configXml, onLoss, lossTimeout: LOSS_TIMEOUT, ...rest });

/** What is sent to `PUT /jobs/{name}`. Each sleeps for SECS, or has a child do so, and most then end as RESULT says. */
export const JOBS = {
  compile: job(shellJob(true), 'rerun'),
  publish: job(shellJob(true), 'never'),
  'team/verify': job(PIPELINE, 'rerun'),
  'team/release': job(PIPELINE, 'never'),
  deploy: job(shellJob(false), 'never'),
  limited: job(shellJob(true), 'rerun', { waitTimeout: 10, runTimeout: 2 }),
  'team/migrate': job(locking(`lock(params.LOCK) { sleep params.SECS }`), 'rerun'),
  'team/restore': job(locking('node { lock(params.LOCK) { sh "sleep ${params.SECS}" } }'), 'never'),
  'team/ship': job(pipeline(BUILD_CHILD, PARAMETERS), 'rerun'),
  'team/promote': job(pipeline(`node { ${BUILD_CHILD} }`, PARAMETERS), 'never'),
  // Its parents would otherwise wait for the whole backlog.
  [CHILD]: job(shellJob(true), 'never', { priority: 9 }),
};

/** The same, as the checker needs it. */
export const POLICIES = Object.fromEntries(
  Object.entries(JOBS).map(([name, { configXml, ...policy }]) => [
    name,
    {
      ...policy,
      serial: configXml.includes('<concurrentBuild>false'),
      needsHook: /lock\(|build job/.test(configXml),
      child: configXml.includes('build job') ? CHILD : undefined,
    },
  ]),
);
