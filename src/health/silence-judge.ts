import { Injectable } from '@nestjs/common';
import type { ObservedFields } from '../fleet/controllers/controllers.repository';
import { PerTerm } from '../platform/leadership/per-term';
import type { Term } from '../platform/leadership/term';
import { Background } from '../platform/loops/background';
import type { ControllerHealth } from './controller-health';
import { HealthRecorder } from './health-recorder';
import { shouldSuspendReruns } from './verdict';

/** Marks silent controllers as suspect or down, and suspends reruns when most of the fleet falls silent together. */
@Injectable()
export class SilenceJudge {
  /** A new term begins as if the fleet had just been silent, which gives every controller the full time to answer. */
  private readonly state = new PerTerm(() => ({ silentCount: 0, fleetSilentAt: performance.now() }));

  constructor(
    private readonly recorder: HealthRecorder,
    private readonly background: Background,
  ) {}

  judge(term: Term, controllers: ControllerHealth[], now: number): void {
    const state = this.state.of(term);
    // Whether the idle controllers are silent too must be known before the first one is declared down.
    const silent = controllers.filter(({ poller, controller }) => poller.silence && controller.state !== 'down');
    if (silent.length > state.silentCount) for (const { poller } of controllers) poller.pollSoon(0);
    state.silentCount = silent.length;

    // Any build may have enrolled the controllers that await approval, so their silence doesn't count.
    const fleet = controllers.filter(({ controller }) => controller.approved).map(({ summary }) => summary);
    if (shouldSuspendReruns(fleet)) state.fleetSilentAt = now;
    for (const health of controllers) {
      const verdict = health.judging ? null : health.verdict(now, fleet, state.fleetSilentAt);
      if (verdict) this.recordIfNew(term, health, verdict);
    }
  }

  private recordIfNew(term: Term, health: ControllerHealth, verdict: ObservedFields): void {
    const { state, rerunsSuspended, problem, gone } = health.controller;
    if (verdict.state === state && verdict.rerunsSuspended === rerunsSuspended && verdict.problem === problem) return;
    const isStillSilent = () => gone !== null || health.poller.silence !== null;
    health.judging = true;
    void this.background
      .run('judging a controller', () => this.recorder.record(term, health, verdict, isStillSilent))
      .finally(() => (health.judging = false));
  }
}
