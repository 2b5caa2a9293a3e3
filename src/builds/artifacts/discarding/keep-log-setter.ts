import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../../callbacks/alerts/alert-evaluator';
import { Problem } from '../../../gateway/http/problem';
import { Settings } from '../../../platform/config/settings';
import { Clock } from '../../../platform/database/clock';
import type { Term } from '../../../platform/leadership/term';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { oneLine } from '../../../platform/text/words';
import { ExecutionAccess } from '../records/execution-access';
import { KeepChecksRepository } from '../records/keep-checks.repository';
import { ArtifactStore } from '../store/artifact-store';
import { ArtifactDiscarder } from './artifact-discarder';
import { DiscardingQueries, type DueKeepCheck } from './discarding.queries';

/**
 * Pauses, as multiples of JSCHED_ARTIFACT_RETRY_MS. Most transfers end sooner than `transfer`, and so cost no request.
 */
const PAUSES = { transfer: 1, running: 2, unavailable: 5, refused: 60 };

/**
 * Sets Jenkins' `keepLog` on the execution of a build that is kept for ever or whose artifacts wait for their transfer,
 * so that no discarder on the controller takes it, and clears it afterwards.
 */
@Injectable()
export class KeepLogSetter {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    alertEvaluator: AlertEvaluator,
    private readonly checks: KeepChecksRepository,
    private readonly queries: DiscardingQueries,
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
      find: () => this.findRefusals(),
      allClear: () => ({ title: 'No controller refuses to keep a build any more', detail: 'All are set as asked.' }),
    });
  }

  private async findRefusals(): Promise<AlertFinding[]> {
    const check = await this.checks.findRefused();
    if (!check) return [];
    const describe = () => ({
      title: 'A controller refuses to keep a build, or to stop keeping it',
      detail: `For build ${check.buildId}, ${oneLine(check.refusal ?? '')} The job's own discarder there goes by the old setting.`,
      action: "Grant the controller's user Run/Update and Run/Delete. It is tried again by itself.",
    });
    return [{ subject: 'keep', name: 'Kept builds', describe }];
  }

  private async runOnce(term: Term): Promise<void> {
    const now = this.clock.now();
    if (this.store.configured) await this.checks.addForWaitingTransfers(this.clock.in(-this.pauseMs('transfer')), now);
    const due = await this.queries.dueKeepChecks(now, this.loop.setAside);
    await Promise.all(due.map((check) => this.loop.attempt({ id: check.buildId }, () => this.runCheck(term, check))));
  }

  private async runCheck(term: Term, check: DueKeepCheck): Promise<void> {
    const { checks } = this;
    const postpone = (pause: keyof typeof PAUSES | null, refusal: string | null = null) =>
      term.transaction((tx) =>
        checks.updateIfSameRound(tx, check, { dueAt: pause && this.clock.in(this.pauseMs(pause)), refusal }),
      );
    if (!check.keepForever) this.artifactDiscarder.checkJob(check.jobId);
    try {
      await this.setKeepLog(term, check);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.status === 503) return postpone('unavailable');
      if (error.status === 409) return postpone('refused', error.message);
    }
    // The check stays while the build runs, as a rerun would have an execution of its own.
    if (!check.finishedAt) return postpone('running');
    if (check.transferStatus === 'pending') return postpone(null);
    await term.transaction((tx) => checks.deleteIfSameRound(tx, check));
  }

  private async setKeepLog(term: Term, check: DueKeepCheck): Promise<void> {
    const wanted = check.keepForever || check.transferStatus === 'pending';
    if (!wanted && !check.mayClear) return;
    await this.executionAccess.withLatestExecution(check.tenant, check.buildId, async ({ history }, ref) => {
      if ((await history.keepLog(ref)) === wanted) return;
      if (!check.mayClear) await term.transaction((tx) => this.checks.updateIfSameRound(tx, check, { mayClear: true }));
      await history.toggleKeepLog(ref);
    });
  }

  private pauseMs(pause: keyof typeof PAUSES): number {
    return PAUSES[pause] * this.settings.env.JSCHED_ARTIFACT_RETRY_MS;
  }
}
