import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import type { Claim } from '../../../scheduler/locks/claim';
import { grantedState, keysInState } from '../../../scheduler/locks/forgotten-locks';
import { LockTable } from '../../../scheduler/locks/lock-table';
import { LocksRepository, LockTaken } from '../../../scheduler/locks/locks.repository';
import { LocksService } from '../../../scheduler/locks/locks.service';
import { ResourcesRepository } from '../../../scheduler/locks/resources.repository';
import { type Asker, type FleetStep, type Question, type Reply, StepFailure } from '../fleet-step';
import { FleetSteps } from '../fleet-steps';
import { type ClaimChange, decideClaims } from './decide-claims';
import { type LockArgs, lockArgs, requestOf } from './lock-args';

const lines = (...all: (string | false | undefined)[]) => all.filter(Boolean).join('\n');

/** The step `lock`. Each question has a claim, which is deleted when the question ends. */
@Injectable()
export class LockStep implements FleetStep<LockArgs> {
  readonly name = 'lock';
  readonly args = lockArgs;

  constructor(
    private readonly steps: FleetSteps,
    events: EventCenter,
    private readonly locks: LocksService,
    private readonly repository: LocksRepository,
    private readonly resources: ResourcesRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    steps.register(this);
    events.on('locks.changed', () => steps.wake());
  }

  async begin(term: Term, question: Question, args: LockArgs, { build: { tenant } }: Asker): Promise<void> {
    const request = requestOf(args);
    const labelled = request.wants.filter((want) => 'label' in want);
    if (labelled.length > 0 && question.told === null) {
      const table = new LockTable(await this.resources.states([tenant]));
      const unknown = labelled.find((want) => table.candidatesOf(want).length === 0);
      if (unknown) throw new StepFailure(`The resource label does not exist: ${unknown.label}.`);
    }
    const { id: questionId, attemptId, createdAt } = question;
    await term.transaction((tx) =>
      this.repository.addForQuestion(tx, { tenant, attemptId, questionId, request, createdAt }),
    );
  }

  async replies(term: Term, questions: Question[]): Promise<Map<number, Reply>> {
    const byId = new Map<number | null, Question>(questions.map((it) => [it.id, it]));
    const moment = { now: this.clock.now().getTime(), restoredAt: this.database.identity.era, random: Math.random };
    const replies = new Map<number, Reply>();
    for (const locks of await this.locks.readClaimed()) {
      const table = LockTable.of(locks);
      const changes = decideClaims(table, locks.claims, byId, moment);
      if (!(await this.store(term, changes))) continue;
      const changed = new Map(changes.map((change) => [change.claim, change]));
      for (const claim of locks.claims) {
        const [question, change] = [byId.get(claim.questionId), changed.get(claim)];
        const present: Claim = {
          ...claim,
          ...change,
          state: change?.state === 'revoked' ? 'failed' : (change ?? claim).state,
        };
        const reply = question && (await this.replyTo(question, present, table));
        if (question && reply) replies.set(question.id, reply);
      }
    }
    return replies;
  }

  needsNoReply(told: string | null | undefined): boolean {
    return keysInState(told).length > 0;
  }

  async end(tx: Transaction, { id }: Question): Promise<void> {
    await this.repository.deleteOfQuestion(tx, id);
    this.locks.announce(tx);
  }

  /** False if the dispatcher has just given one of the locks to a build in the queue. */
  private async store(term: Term, changes: ClaimChange[]): Promise<boolean> {
    if (changes.length === 0) return true;
    try {
      await term.transaction(async (tx) => {
        for (const { claim, ...change } of changes) {
          if (change.state === 'held') await this.repository.grant(tx, claim, change.names, this.clock.now());
          else if (change.state === 'revoked') await this.repository.revoke(tx, claim.id, change.name, change.failure);
          else await this.repository.decide(tx, claim.id, change);
        }
      });
      return true;
    } catch (error) {
      if (!(error instanceof LockTaken)) throw error;
      this.steps.wake();
      return false;
    }
  }

  /** The log's lines are the plugin's, as people and programs read them. */
  private async replyTo({ told }: Question, claim: Claim, table: LockTable): Promise<Reply | undefined> {
    const { title, wants, timeout } = claim.request;
    const trying = told === null && `Trying to acquire lock on [${title}]`;
    if (claim.failure) return { state: 'failed', fail: claim.failure };
    if (claim.state === 'held') {
      const state = grantedState(claim.tenant, claim.names);
      if (told === state || claim.names.length === 0) return undefined;
      const value = { env: await this.locks.variablesOf(claim), released: `Lock released on resource [${title}]` };
      return { state, log: lines(trying, `Lock acquired on [${title}]`), value };
    }
    const waiting = table.obstacleTo(wants) ?? undefined;
    const cause = waiting && `Jenkins Scheduler: ${waiting.message}`;
    if (claim.state === 'skipped')
      return { state: 'skipped', log: lines(trying, cause, `[${title}] is not free, skipping execution ...`) };
    if (!waiting) return undefined;
    const waits = `[${title}] is not free, waiting for execution ...${timeout ? ` (timeout: ${timeout.text})` : ''}`;
    return { state: `waiting:${waiting.reason}`, log: lines(trying, cause, trying && waits), waiting };
  }
}
