import { groupBy } from './group-by.mjs';
import { RESTARTS, Timeline } from './timeline.mjs';

export const isFinal = (status) => !['queued', 'starting', 'running'].includes(status);

const GIVEN_UP = ['lost', 'error'];

const time = (text) => (text ? Date.parse(text) : null);

/** A marker ends in the build's id, the attempt's number and a random part. */
function readMarker(marker) {
  const [, buildId, attempt] = /-(\d+)-(\d+)-[^-]+$/.exec(marker ?? '') ?? [];
  return { marker, buildId: Number(buildId), attempt: Number(attempt) };
}

function triggersOn(controller, { arrivals, triggers }) {
  const answers = groupBy(triggers, ({ cause }) => cause);
  return arrivals.map((arrival) => ({
    ...arrival,
    ...readMarker(arrival.marker),
    controller,
    status: answers.get(arrival.marker)?.shift()?.status ?? null,
  }));
}

function executionsOn(controller, records, timeline, endedAt) {
  const restarts = timeline.find(RESTARTS, controller);
  const first = new Map();
  return records.executions.map(({ parameters, causes, ...execution }) => {
    const { startedAt, finishedAt, endedBy, queueId } = execution;
    const marker = readMarker(causes[0]);
    const original = first.get(marker.marker);
    if (!original) first.set(marker.marker, execution);
    // The ledger dates an end by a crash at the next start.
    const crash = endedBy === 'crash' ? restarts.findLast(({ from }) => from <= finishedAt) : undefined;
    return {
      ...execution,
      ...marker,
      controller,
      ref: parameters.REF,
      lock: parameters.LOCK,
      until: crash ? Math.max(crash.from, startedAt) : (finishedAt ?? endedAt),
      /** Jenkins ran it again by itself, from `queue.xml` or a backup: the same queue item, across a restart. */
      replay:
        original?.queueId === queueId && restarts.some(({ from, to }) => original.startedAt <= to && from <= startedAt),
    };
  });
}

/** A hold ends with its execution at the latest, or with a restore, which may take its script back to before the lock. */
function holdsOn(controller, { holds }, executions, timeline) {
  const own = new Map(executions.filter((it) => it.controller === controller).map((it) => [it.id, it]));
  return holds.map(({ executionId, args, from, to }) => {
    const execution = own.get(executionId);
    const restores = timeline.find(['restored'], controller).filter((spell) => from <= spell.from);
    const until = Math.min(to ?? execution.until, ...restores.map((spell) => spell.from));
    return { lock: args.resource, execution, from, until };
  });
}

function buildOf(request, { webhooks, triggers, executions, cancels, jobs }) {
  const accepted = request.tries.filter(({ status }) => status === 202);
  const ids = new Set([
    ...accepted.map(({ id }) => id),
    ...webhooks.map(({ body }) => body.data.id),
    ...[...triggers, ...executions].map(({ buildId }) => buildId),
  ]);
  const [id] = ids;
  const own = (item) => item.buildId === id;
  const deliveries = webhooks.filter(({ body }) => body.data.id === id);
  const final = deliveries.find(({ taken, body }) => taken && isFinal(body.data.status))?.body.data;
  const attempts = (final?.attempts ?? []).map((attempt) => {
    const ofAttempt = (item) => own(item) && item.attempt === attempt.number;
    return {
      ...attempt,
      from: time(attempt.createdAt),
      to: time(attempt.finishedAt),
      triggers: triggers.filter(ofAttempt),
      executions: executions.filter(ofAttempt),
    };
  });
  return {
    ...request,
    id,
    ids,
    policy: jobs[request.job],
    sentAt: request.tries[0]?.sentAt,
    acceptedAt: accepted[0]?.answeredAt,
    cancelledAt: cancels.get(id)?.[0].at,
    deliveries,
    /** The scheduler's own account, from its last webhook. The rules hold it against the rest. */
    final: final && { ...final, createdAt: time(final.createdAt), finishedAt: time(final.finishedAt) },
    attempts,
    triggers: triggers.filter(own).sort((a, b) => a.at - b.at),
    executions: executions.filter(own).sort((a, b) => a.startedAt - b.startedAt),
  };
}

/** Joins the records by the reference that the caller put in each build's parameters. */
export function gatherEvidence(records) {
  const timeline = new Timeline(records);
  const controllers = Object.entries(records.controllers);
  const triggers = controllers.flatMap(([name, own]) => triggersOn(name, own));
  const executions = controllers.flatMap(([name, own]) => executionsOn(name, own, timeline, records.endedAt));
  const byRef = {
    webhooks: groupBy(records.webhooks, ({ body }) => body.data.parameters.REF),
    triggers: groupBy(triggers, ({ ref }) => ref),
    executions: groupBy(executions, ({ ref }) => ref),
  };
  const cancels = groupBy(records.cancels, ({ id }) => id);
  const joined = (request) => {
    const own = Object.entries(byRef).map(([name, groups]) => [name, groups.get(request.ref) ?? []]);
    return buildOf(request, { ...Object.fromEntries(own), cancels, jobs: records.jobs });
  };
  /** No caller asked for it. It may be aborted only if its parent was cancelled, or ended without a result. */
  const childOf = (parent) => ({
    ...joined({ ref: `${parent.ref}-child`, job: parent.policy.child, tries: [] }),
    parent,
    sentAt: parent.sentAt,
    cancelledAt: parent.cancelledAt ?? (GIVEN_UP.includes(parent.final?.status) ? parent.final.finishedAt : undefined),
  });
  const builds = records.submissions
    .map(joined)
    .flatMap((build) => (build.policy.child ? [build, childOf(build)] : build))
    // A request that got no 202 is held to the same rules if it left any trace.
    .filter(({ ids }) => ids.size > 0);
  const holds = controllers.flatMap(([name, own]) => holdsOn(name, own, executions, timeline));
  return { ...records, timeline, builds, triggers, executions, holds };
}
