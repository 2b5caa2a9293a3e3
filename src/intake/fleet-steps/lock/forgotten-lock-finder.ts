import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { ControllersRepository } from '../../../fleet/controllers/controllers.repository';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { featureOf } from '../../../fleet/hook/hook-features';
import type { ListedRun } from '../../../jenkins/client/question-calls';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../../jenkins/syntax/job-name';
import { markerPrefix } from '../../../jenkins/syntax/marker';
import { Installation } from '../../../platform/database/installation';
import type { Term } from '../../../platform/leadership/term';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { quoted } from '../../../platform/text/words';
import { isAttemptOpen } from '../../../scheduler/locks/claim';
import { keysInMarker, keysInState, lockKeyOf } from '../../../scheduler/locks/forgotten-locks';
import { LocksService } from '../../../scheduler/locks/locks.service';
import { QuestionWatcher } from '../question-watcher';

/** After a restore, records with each controller the locks that are held there without a claim, until none is. */
@Injectable()
export class ForgottenLockFinder {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly controllers: ControllersRepository,
    private readonly watcher: QuestionWatcher,
    private readonly locks: LocksService,
    private readonly installation: Installation,
  ) {
    const options = { name: 'looking for forgotten locks', item: 'the controller with id', everyMs: 1000 };
    this.loop = loops.onLeader(options, async (term) => {
      const due = (await fleet.all()).filter(({ forgottenLocks, state }) => forgottenLocks && state === 'up');
      await Promise.all(due.map((it) => this.loop.attempt({ id: it.id }, () => this.update(term, it))));
    });
  }

  private async update(term: Term, controller: Controller): Promise<void> {
    const found = await this.find(term, controller).catch((error: unknown) =>
      error instanceof JenkinsError ? undefined : Promise.reject(error as Error),
    );
    if (!found || isDeepStrictEqual(found, controller.forgottenLocks)) return;
    await term.transaction(async (tx) => {
      await this.controllers.setForgottenLocks(tx, controller.id, found.length > 0 ? found : null);
      tx.afterCommit(() => this.fleet.announceChange(controller.id));
      this.locks.announce(tx);
    });
  }

  /** Each key with its holder. Undefined while the controller doesn't tell. */
  private async find(term: Term, controller: Controller): Promise<[string, string][] | undefined> {
    const { running, queue } = await this.fleet.client(controller).controller.observe();
    const prefix = markerPrefix(this.installation.id);
    const ours = [...queue.map(({ marker }) => ({ marker, ref: null })), ...running].flatMap(({ marker, ref }) =>
      marker?.startsWith(prefix) ? { marker, ref } : [],
    );
    const runs = ours.length > 0 ? this.runsOn(term, controller) : [];
    if (!runs) return undefined;

    const claims = await this.locks.readClaims({});
    // The claim of an attempt that the restore has closed as unsent is about to be deleted.
    const placed = new Set(claims.flatMap((it) => (it.questionId === null && isAttemptOpen(it) ? it.marker : [])));
    const held = new Set(
      claims.flatMap(({ marker, tenant, names }) => names.map((name) => marker + lockKeyOf(tenant, name))),
    );
    const heldBy = (keys: string[], ref: ExecutionRef | null) => {
      const holder = `${ref ? `${quoted(ref.job)} #${ref.number}` : 'a queue item'} on ${quoted(controller.name)}`;
      return keys.map((key): [string, string] => [key, holder]);
    };
    return [
      ...ours.flatMap(({ marker, ref }) => (placed.has(marker) ? [] : heldBy(keysInMarker(marker), ref))),
      ...runs.flatMap((run) =>
        heldBy(
          run.questions.flatMap(({ told }) => keysInState(told)).filter((key) => !held.has(run.marker + key)),
          run,
        ),
      ),
    ];
  }

  private runsOn(term: Term, controller: Controller): ListedRun[] | undefined {
    if (featureOf(controller, 'questions')?.state === 'missing') return [];
    this.watcher.keep(term, controller.id);
    const runs = this.watcher.listings(term).get(controller.id);
    return runs?.some(({ state }) => state === 'loading') ? undefined : runs;
  }
}
