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

/** Seconds. It outlasts a late trigger and the fleet's silence. */
export const LOSS_TIMEOUT = 18;

const job = (configXml, onLoss, rest) => ({ configXml, onLoss, lossTimeout: LOSS_TIMEOUT, ...rest });

/** What is sent to `PUT /jobs/{name}`. Each sleeps for SECS and then ends as RESULT says. */
export const JOBS = {
  compile: job(shellJob(true), 'rerun'),
  publish: job(shellJob(true), 'never'),
  'team/verify': job(PIPELINE, 'rerun'),
  'team/release': job(PIPELINE, 'never'),
  deploy: job(shellJob(false), 'never'),
  limited: job(shellJob(true), 'rerun', { waitTimeout: 10, runTimeout: 2 }),
};

/** The same, as the checker needs it. */
export const POLICIES = Object.fromEntries(
  Object.entries(JOBS).map(([name, { configXml, ...policy }]) => [
    name,
    { ...policy, serial: configXml.includes('<concurrentBuild>false') },
  ]),
);
