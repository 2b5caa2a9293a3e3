import { Injectable } from '@nestjs/common';
import { AlertEvaluator } from '../../../callbacks/alerts/alert-evaluator';
import { Problem } from '../../../gateway/http/problem';
import { Clock } from '../../../platform/database/clock';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { Settings } from '../../../platform/config/settings';
import type { Term } from '../../../platform/leadership/term';
import { oneLine } from '../../../platform/text/words';
import { ArtifactStore } from '../store/artifact-store';
import { ArtifactDiscarder } from './artifact-discarder';
import { ExecutionAccess } from '../records/execution-access';
import { type DueKeepCheck, KeepChecksRepository } from './keep-checks.repository';

/** Pauses, as multiples of JSCHED_ARTIFACT_RETRY_MS. Most copies end sooner than `copy`, and so cost no request. */
const PAUSES = { copy: 1, running: 2, away: 5, refused: 60 };

/**
 * Sets Jenkins' `keepLog` on the execution of a build that is kept for ever or whose artifacts wait to be copied, so that
 * no discarder on the controller takes it, and clears it afterwards.
 */
@Injectable()
export class KeepLogSetter {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    alertEvaluator: AlertEvaluator,
    private readonly checks: KeepChecksRepository,
    private readonly executionAccess: ExecutionAccess,
    private readonly artifactDiscarder: ArtifactDiscarder,
    private readonly store: ArtifactStore,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'keeping executions', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    alertEvaluator.register({
      kind: 'artifacts.keep_refused',
      everyMs: 5000,
      find: async () =>
        (await checks.refused()).map(({ buildId, refusal }) => ({
          subject: 'keep',
          name: 'Kept builds',
          describe: () => ({
            title: 'A controller refuses to keep a build, or to stop keeping it',
            detail: `For build ${buildId}, ${oneLine(refusal)} The job's own discarder there goes by the old setting.`,
            action: "Grant the controller's user Run/Update and Run/Delete. It is tried again by itself.",
          }),
        })),
      allClear: () => ({ title: 'No controller refuses to keep a build any more', detail: 'All are set as asked.' }),
    });
  }

  private async runOnce(term: Term): Promise<void> {
    if (this.store.configured) await this.checks.addWaitingCopies(this.pauseMs('copy'));
    const due = await this.checks.due(this.loop.setAside);
    await Promise.all(due.map((check) => this.loop.attempt({ id: check.buildId }, () => this.settle(term, check))));
  }

  private async settle(term: Term, check: DueKeepCheck): Promise<void> {
    const { checks } = this;
    const again = (pause: keyof typeof PAUSES | null, refusal: string | null = null) =>
      term.transaction((tx) =>
        checks.change(tx, check, { dueAt: pause && this.clock.in(this.pauseMs(pause)), refusal }),
      );
    if (!check.keepForever) this.artifactDiscarder.check(check.jobId);
    try {
      await this.setKeepLog(term, check);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.status === 503) return again('away');
      if (error.status === 409) return again('refused', error.message);
    }
    // A rerun would have an execution of its own.
    if (!check.finishedAt) return again('running');
    if (check.copyPending) return again(null);
    await term.transaction((tx) => checks.remove(tx, check));
  }

  private async setKeepLog(term: Term, check: DueKeepCheck): Promise<void> {
    const wanted = Boolean(check.keepForever) || check.copyPending;
    if (!wanted && !check.mayClear) return;
    await this.executionAccess.withLatestExecution(check.tenant, check.buildId, async ({ history }, ref) => {
      if ((await history.keepLog(ref)) === wanted) return;
      if (!check.mayClear) await term.transaction((tx) => this.checks.change(tx, check, { mayClear: true }));
      await history.toggleKeepLog(ref);
    });
  }

  private pauseMs(pause: keyof typeof PAUSES): number {
    return PAUSES[pause] * this.settings.env.JSCHED_ARTIFACT_RETRY_MS;
  }
}
