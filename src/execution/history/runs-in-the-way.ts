import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { activeBackoff, BackoffsService } from '../../fleet/controllers/backoffs.service';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';

/** If the leader changes, the job is tried there again after this long. */
const BACKOFF_MS = 20_000;

/** A run that is no build of the fleet's history is in the way, until it ends. */
export class CopyInUse extends JenkinsError {
  constructor(readonly run: ExecutionRef) {
    super(
      'status',
      `its own run ${run.job} #${run.number} is not the fleet's build of that number, and has yet to end`,
    );
  }
}

type Wait = Pick<Attempt, 'controllerId' | 'versionId'> & { cause: CopyInUse; checking?: boolean };

/** Keeps a job off a controller for just as long as such a run lasts, so that no attempts are spent on finding out. */
@Injectable()
export class RunsInTheWay {
  private readonly waits = new PerTerm(() => new Set<Wait>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly backoffs: BackoffsService,
    private readonly fleet: FleetService,
    private readonly clock: Clock,
  ) {
    const options = { name: 'following runs that are in the way', item: 'controller', everyMs: 1000 };
    this.loop = loops.onLeader(options, (term) => Promise.resolve(this.runOnce(term)));
  }

  async waitFor(term: Term, { controllerId, versionId }: Attempt, cause: CopyInUse): Promise<void> {
    await this.backoffs.keepOff(term, { controllerId, versionId, reason: cause.message }, BACKOFF_MS);
    this.waits.of(term).add({ controllerId, versionId, cause });
  }

  private runOnce(term: Term): void {
    for (const wait of this.waits.of(term)) {
      if (wait.checking) continue;
      wait.checking = true;
      void this.loop
        .start({ id: wait.controllerId }, () => this.check(term, wait))
        .finally(() => (wait.checking = false));
    }
  }

  private async check(term: Term, wait: Wait): Promise<void> {
    const { controllerId, versionId, cause } = wait;
    const controller = await this.fleet.get(controllerId);
    const run =
      controller &&
      (await this.fleet
        .client(controller)
        .executions.get(cause.run)
        .catch(() => null));
    const goesOn = run && !run.result;
    if (goesOn && activeBackoff(controller, versionId, this.clock.in(BACKOFF_MS / 2))) return;
    await this.backoffs.keepOff(term, { controllerId, versionId, reason: cause.message }, goesOn ? BACKOFF_MS : 0);
    if (!goesOn) this.waits.of(term).delete(wait);
  }
}
