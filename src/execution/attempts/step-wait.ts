import type { JenkinsWait } from '../../builds/lifecycle/attempt.entity';
import { hasClouds, hasNodeFor, isOnBuiltIn } from '../../fleet/controllers/controller-nodes';
import type { PollResult } from '../../health/poll-observer';
import type { JenkinsQueueItem } from '../../jenkins/client/queue-items';
import { type ExecutionRef, sameExecution } from '../../jenkins/syntax/job-name';
import { asLabelExpression, BUILT_IN_LABELS } from '../../jenkins/syntax/label-expression';
import { quoted } from '../../platform/text/words';

// Says why Jenkins keeps a `node` block or a matrix's configuration waiting, where that is more than busy executors.

export interface StepWait {
  itemId: number;
  kind: JenkinsWait;
  words: string;
}

/** `labels` are those that Jenkins' words hide, by item id, as far as they have been read. */
type Poll = Pick<PollResult, 'controller' | 'observation'> & { labels?: Map<number, string | null> };

/** Jenkins calls any item stuck after ten minutes or more. Before that, the word means that no online node has its label. */
const YOUNG_MS = 9 * 60_000;
/** An item's label shows only in Jenkins' words, and not even there while a controller without agents is busy. */
const LABEL_IN_WHY = /label ‘([^’]+)’/;
/** Jenkins says this only of a label that an online node has, and may name that node in place of the label. */
const BUSY_NODE = /executor on ‘([^’]+)’/;
const BUILT_IN_NAMES = ['Built-In Node', 'Jenkins', ...BUILT_IN_LABELS];
const ALL_BUSY = 'Waiting for next available executor';
const WORST_FIRST: JenkinsWait[] = ['no_agent', 'awaiting_agent', 'blocked'];

function kindOf(item: JenkinsQueueItem, label: string | undefined, poll: Poll, earlier?: StepWait): JenkinsWait | null {
  const { controller, observation } = poll;
  if (item.blocked) return 'blocked';
  if (!item.stuck) return null;
  const busy = BUSY_NODE.exec(item.why)?.[1];
  if (busy) return BUILT_IN_NAMES.includes(busy) ? null : 'awaiting_agent';
  if (item.why.endsWith(' offline')) return 'awaiting_agent';
  if (label) {
    const expression = asLabelExpression(label);
    if (!hasNodeFor(controller, expression)) return 'no_agent';
    return item.why === ALL_BUSY && isOnBuiltIn(controller, expression) && !observation.offline
      ? null
      : 'awaiting_agent';
  }
  const lacksNode = item.waitedMs < YOUNG_MS || item.why.includes('is reserved for');
  if (!lacksNode) return earlier?.itemId === item.id ? earlier.kind : null;
  return observation.hasOfflineNode || hasClouds(controller) ? 'awaiting_agent' : 'no_agent';
}

function waitOf(item: JenkinsQueueItem, poll: Poll, earlier?: StepWait): StepWait | [] {
  const label = LABEL_IN_WHY.exec(item.why)?.[1] ?? poll.labels?.get(item.id) ?? undefined;
  const kind = kindOf(item, label, poll, earlier);
  const { name } = poll.controller;
  const words =
    kind === 'no_agent'
      ? `a step asks for ${label ? `the label ${quoted(label)}` : 'a label'}, which no node of ${name} has`
      : `a step waits in the queue of ${name}: ${item.why}`;
  return kind ? { itemId: item.id, kind, words } : [];
}

const stepsOf = (ref: ExecutionRef, { observation }: Poll) =>
  observation.queue.filter(({ partOf }) => partOf && sameExecution(partOf, ref));

/** The ids of the execution's steps that may wait for a label which nothing has, where Jenkins doesn't say which. */
export const stepsWithHiddenLabel = (ref: ExecutionRef, poll: Poll): number[] =>
  stepsOf(ref, poll)
    .filter(({ stuck, blocked, why }) => stuck && !blocked && why === ALL_BUSY)
    .map(({ id }) => id);

/** The worst wait among the execution's steps, and of equal ones the oldest. `earlier` is what the last poll showed. */
export const stepWaitOf = (ref: ExecutionRef, poll: Poll, earlier?: StepWait): StepWait | undefined =>
  stepsOf(ref, poll)
    .flatMap((item) => waitOf(item, poll, earlier))
    .sort((a, b) => WORST_FIRST.indexOf(a.kind) - WORST_FIRST.indexOf(b.kind) || a.itemId - b.itemId)[0];
