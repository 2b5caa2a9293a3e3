import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Clock } from '../../../platform/database/clock';
import { groupBy } from '../../../platform/util/group-by';
import { Leadership } from '../../../platform/leadership/leadership';
import { Log } from '../../../platform/logging/log';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { Settings } from '../../../platform/config/settings';
import { ArtifactStore } from '../store/artifact-store';
import { TransferAlerts } from './transfer.alerts';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import type { ArtifactTransfer } from '../records/artifact-transfer.entity';
import { type CopyDuty, TransferRun } from './transfer-run';
import { ArtifactDiscarder } from '../discarding/artifact-discarder';
import { DiscardPolicy } from '../discarding/discard-policy';
import { ExecutionAccess } from '../records/execution-access';

const SWEEP_MS = 1000;

interface Shift {
  duty: CopyDuty;
  underWay: Set<ArtifactTransfer>;
  /** There is no store, and nothing is left over from a time when there was one. */
  idle: boolean;
}

/** Works off the pending copies while this instance leads. A controller gets a bounded share, so a slow one stops no other. */
@Injectable()
export class ArtifactTransferTask {
  readonly loop: Loop;
  private readonly current: () => Shift | undefined;

  constructor(
    leadership: Leadership,
    executionAccess: ExecutionAccess,
    discardPolicy: DiscardPolicy,
    clock: Clock,
    log: Log,
    private readonly ledger: ArtifactTransfersRepository,
    private readonly store: ArtifactStore,
    private readonly artifactDiscarder: ArtifactDiscarder,
    private readonly alerts: TransferAlerts,
    loops: Loops,
    private readonly settings: Settings,
  ) {
    this.loop = loops.onLeader({ name: 'copying artifacts', item: 'attempt', everyMs: SWEEP_MS }, () => this.runOnce());
    this.current = leadership.perTerm((term) => {
      const ended = new AbortController();
      setMaxListeners(0, ended.signal);
      term.onEnd(() => ended.abort());
      const duty = {
        term,
        signal: ended.signal,
        ledger,
        discards: discardPolicy,
        store,
        executions: executionAccess,
        settings,
        clock,
        log,
      };
      return { duty, underWay: new Set(), idle: false };
    });
  }

  private async runOnce(): Promise<void> {
    const shift = this.current();
    if (!shift || shift.idle) return;
    shift.idle = !this.store.configured && !(await this.ledger.anyPending());
    if (shift.idle) return;
    this.alerts.watch();

    const { underWay } = shift;
    const parallel = this.settings.env.JSCHED_ARTIFACT_PARALLEL;
    const busy = () =>
      [...groupBy([...underWay], ({ controllerId }) => controllerId)].flatMap(([id, copies]) =>
        copies.length >= Math.ceil(parallel / 2) ? [id] : [],
      );
    if (underWay.size >= parallel) return;
    const attemptIds = [...[...underWay].map(({ attemptId }) => attemptId), ...this.loop.setAside.map(Number)];
    for (const copy of await this.ledger.due({ attemptIds, controllerIds: busy() }, parallel - underWay.size)) {
      if (busy().includes(copy.controllerId)) this.loop.wake();
      else this.begin(shift, copy);
    }
  }

  private begin({ duty, underWay }: Shift, copy: ArtifactTransfer): void {
    underWay.add(copy);
    void this.loop.start({ id: copy.attemptId }, async () => {
      const { status, pauseMs = Infinity } = await new TransferRun(duty, copy)
        .run()
        .finally(() => underWay.delete(copy));
      this.loop.wake();
      if (pauseMs < SWEEP_MS) setTimeout(this.loop.wake, pauseMs + 1).unref();
      if (status !== 'pending' && copy.discardable) this.artifactDiscarder.check(copy.jobId);
      if (status === 'failed') this.alerts.nudge?.();
    });
  }
}
