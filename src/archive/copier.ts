import { setMaxListeners } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { groupBy } from '../platform/group-by';
import { Leadership } from '../platform/leadership';
import { Log } from '../platform/log';
import { Settings } from '../platform/settings';
import { ArtifactStore } from './artifact-store';
import { CopyAlerts } from './copy.alerts';
import { CopyLedger } from './copy-ledger';
import type { CopyRow } from './copy-rows';
import { type CopyDuty, CopyTry } from './copy-try';
import { Discarder } from './discarder';
import { Discards } from './discards';
import { Executions } from './executions';

const SWEEP_MS = 1000;

interface Shift {
  duty: CopyDuty;
  underWay: Set<CopyRow>;
  /** There is no store, and nothing is left over from a time when there was one. */
  idle: boolean;
}

/** Works off the pending copies while this instance leads. A controller gets a bounded share, so a slow one stops no other. */
@Injectable()
export class Copier {
  readonly nudge: () => void;
  private readonly current: () => Shift | undefined;

  constructor(
    leadership: Leadership,
    executions: Executions,
    discards: Discards,
    clock: Clock,
    log: Log,
    private readonly ledger: CopyLedger,
    private readonly store: ArtifactStore,
    private readonly discarder: Discarder,
    private readonly alerts: CopyAlerts,
    private readonly background: Background,
    private readonly settings: Settings,
  ) {
    this.nudge = background.loop('finding artifacts to copy', () => this.runOnce());
    this.current = leadership.perTerm((term) => {
      const ended = new AbortController();
      setMaxListeners(0, ended.signal);
      term.onEnd(() => ended.abort());
      setImmediate(this.nudge);
      const duty = { term, signal: ended.signal, ledger, discards, store, executions, settings, clock, log };
      return { duty, underWay: new Set(), idle: false };
    });
  }

  @Interval(SWEEP_MS)
  sweep(): void {
    this.nudge();
  }

  private async runOnce(): Promise<void> {
    const shift = this.current();
    if (!shift || shift.idle || !shift.duty.term.working) return;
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
    const attemptIds = [...underWay].map(({ attemptId }) => attemptId);
    for (const copy of await this.ledger.due({ attemptIds, controllerIds: busy() }, parallel - underWay.size)) {
      if (busy().includes(copy.controllerId)) this.nudge();
      else this.begin(shift, copy);
    }
  }

  private begin({ duty, underWay }: Shift, copy: CopyRow): void {
    underWay.add(copy);
    void this.background.run('copying artifacts', async () => {
      const { status, pauseMs = Infinity } = await new CopyTry(duty, copy).run().finally(() => underWay.delete(copy));
      this.nudge();
      if (pauseMs < SWEEP_MS) setTimeout(this.nudge, pauseMs + 1).unref();
      if (status !== 'pending' && copy.discardable) this.discarder.check(copy.jobId);
      if (status === 'failed') this.alerts.nudge?.();
    });
  }
}
