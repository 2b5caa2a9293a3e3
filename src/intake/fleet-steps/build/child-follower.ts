import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { BuildLifecycle } from '../../../builds/lifecycle/build-lifecycle';
import { BUILD_RESULTS } from '../../../builds/lifecycle/status';
import { EventCenter } from '../../../events/event-center';
import { JobCannotRunHere } from '../../../execution/attempts/job-sync';
import { FleetHistory } from '../../../execution/history/fleet-history';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import { Loops } from '../../../platform/loops/loops';
import { type Question, type Reply, StepFailure } from '../fleet-step';
import { QuestionWatcher } from '../question-watcher';
import { ChildBuildsQueries, type FollowedChild } from './child-builds.queries';
import { ChildBuildsRepository } from './child-builds.repository';
import { isWaitOver, replyAbout, stateOf } from './child-reply';

/** A parent that was lost or drained runs again, and then finds its children. */
const mayRunAgain = ({ parentAttempt, parentMoves }: FollowedChild) =>
  Boolean(Number(parentMoves)) || !['starting', 'running', ...BUILD_RESULTS].includes(parentAttempt);

/** Tells steps of the builds that they wait for, and stops a child for which its parent no longer waits. */
@Injectable()
export class ChildFollower {
  /** The ids of builds whose step has ended before its child. It only saves waiting for the sweep. */
  private readonly leavingParents = new LRUCache<number, true>({ max: 1000 });
  private readonly wake: () => void;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly children: ChildBuildsRepository,
    private readonly queries: ChildBuildsQueries,
    private readonly lifecycle: BuildLifecycle,
    private readonly history: FleetHistory,
    private readonly watcher: QuestionWatcher,
  ) {
    const loop = loops.onLeader({ name: 'stopping the children of ended builds', everyMs: 5000 }, async (term) => {
      for (const child of await this.queries.orphans())
        await term.transaction((tx) =>
          // The parent's end may be seen before that of its step, which had waited only for the child to start.
          isWaitOver(child) ? this.children.update(tx, child.id, { stopsChild: false }) : this.stop(tx, child),
        );
    });
    this.wake = loop.wake;
    events.on('build.ended', ({ buildId }) => this.leavingParents.delete(buildId) && loop.wake());
  }

  async replies(term: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const byId = new Map(questions.map((question) => [question.id, question]));
    const replies = new Map<number, Reply>();
    for (const child of await this.queries.ofQuestions([...byId.keys()])) {
      const { id, told, stopped } = byId.get(child.questionId) as Question;
      if (stopped && mayRunAgain(child)) {
        replies.set(id, { state: 'abandoned' });
        continue;
      }
      if (stopped && child.stopsChild && stateOf(child) !== 'ended')
        await term.transaction((tx) => this.stop(tx, child));
      if (child.controllerId) this.watcher.keep(term, child.controllerId);
      const reply = replyAbout(child, told);
      if (reply.value && !reply.waiting) reply.before = (client) => this.show(client, child);
      replies.set(id, reply);
    }
    // These were stopped before they made a child, or a rerun has taken it over.
    for (const { id, stopped } of questions) if (stopped && !replies.has(id)) replies.set(id, { state: 'abandoned' });
    return replies;
  }

  /** A step that vanishes may have died with its controller. So its child runs on until the parent's build has ended. */
  async end(tx: Transaction, question: Question): Promise<void> {
    const [child] = await this.queries.ofQuestions([question.id], tx);
    if (!child?.stopsChild) return;
    if (isWaitOver(child)) await this.children.update(tx, child.id, { stopsChild: false });
    else {
      this.leavingParents.set(child.parentId, true);
      tx.afterCommit(this.wake);
    }
  }

  /** The step returns the child as a run of its own controller. */
  private async show(client: JenkinsClient, { childId, job }: FollowedChild): Promise<void> {
    await this.history.show(client, [childId]).catch((error: unknown) => {
      if (!(error instanceof JobCannotRunHere)) throw error;
      throw new StepFailure(`this controller can't show the build of ${job}, as ${error.message}`);
    });
  }

  /** A rerun of the parent starts another child in its place, unless this one may not run twice. */
  private async stop(tx: Transaction, { id, childId, parentId, onLoss }: FollowedChild): Promise<void> {
    await this.lifecycle.stop(tx, childId, `its parent, build ${parentId}, no longer waits for it`);
    await this.children.update(tx, id, { stopsChild: false, ...(onLoss === 'rerun' && { request: null }) });
  }
}
