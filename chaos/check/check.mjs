import { checkEndings } from './endings.mjs';
import { gatherEvidence } from './evidence.mjs';
import { checkFlow } from './flow.mjs';
import { checkHostile } from './hostile.mjs';
import { checkLeaders } from './leaders.mjs';
import { checkLosses } from './losses.mjs';
import { checkOnce } from './once.mjs';
import { checkReasons } from './reasons.mjs';
import { checkRefusals } from './refusals.mjs';
import { checkService } from './service.mjs';
import { checkStale, staleExecutions } from './stale.mjs';
import { checkSteps } from './steps.mjs';
import { checkWebhooks } from './webhooks.mjs';

const CHECKS = [
  checkEndings,
  checkRefusals,
  checkOnce,
  checkLosses,
  checkStale,
  checkLeaders,
  checkFlow,
  checkReasons,
  checkWebhooks,
  checkService,
  checkSteps,
  checkHostile,
];

const FATES = { user: 'aborted', script: 'over before they could be stopped' };
const fateOf = ({ endedBy }) => FATES[endedBy] ?? (endedBy ? 'ended by a restart' : 'left running');

function figuresOf(evidence) {
  const { builds, executions, holds, answers, webhooks, timeline, startedAt, endedAt } = evidence;
  const accepted = builds.filter(({ acceptedAt }) => acceptedAt !== undefined);
  const stale = new Set(staleExecutions(evidence).map(({ execution }) => execution));
  const children = builds.filter(({ parent }) => parent);
  const taken = webhooks.filter((webhook) => webhook.taken).length;
  return {
    accepted: accepted.length,
    finalStatuses: accepted.flatMap(({ final }) => final?.status ?? []),
    executions: executions.length,
    lostAttempts: builds.flatMap(({ attempts }) => attempts).filter(({ status }) => status === 'lost').length,
    stale: [...stale].filter(({ replay }) => !replay).map(fateOf),
    replays: builds.flatMap(({ policy, executions: own }) =>
      own
        .filter(({ replay }) => replay)
        .map((it) => `${stale.has(it) ? fateOf(it) : 'followed as the attempt'} (${policy.onLoss})`),
    ),
    holds: holds.length,
    staleHolds: holds.filter(({ execution }) => stale.has(execution)).length,
    children: children.length,
    childrenOfReruns: children.filter(({ parent }) => parent.attempts.filter((it) => it.execution).length > 1).length,
    waitingReasons: answers.flatMap(({ waiting }) => waiting?.reason ?? []),
    webhooks: taken,
    webhooksFailed: webhooks.length - taken,
    seconds: Math.round((endedAt - startedAt) / 1000),
    calmSeconds: Math.round(timeline.fitToPlace(null, startedAt, endedAt) / 1000),
  };
}

/** Judges a run by its records alone. It asks the scheduler nothing, and reads neither its database nor its logs. */
export function check(records) {
  const evidence = gatherEvidence(records);
  return { violations: CHECKS.flatMap((each) => [...each(evidence)]), figures: figuresOf(evidence) };
}
