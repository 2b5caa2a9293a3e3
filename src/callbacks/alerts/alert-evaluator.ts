import { Injectable } from '@nestjs/common';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { type AlertCondition, diffFindings } from './alert-condition';
import { type AlertClosing, type AlertOpening, AlertRecorder } from './alert-recorder';
import { AlertSender } from './alert-sender';
import { AlertsRepository } from './alerts.repository';

const BATCH_SIZE = 200;

/** Checks the registered conditions while this instance leads, and opens and closes their alerts. */
@Injectable()
export class AlertEvaluator {
  constructor(
    private readonly loops: Loops,
    private readonly alerts: AlertsRepository,
    private readonly recorder: AlertRecorder,
    private readonly sender: AlertSender,
  ) {}

  /** Each condition has its own loop, so a slow condition delays no other. Returns a function that wakes the loop. */
  register(condition: AlertCondition): () => void {
    const options = { name: `looking for ${condition.kind}`, item: 'subject', everyMs: condition.everyMs ?? 1000 };
    const loop: Loop = this.loops.onLeader(options, async (term) => {
      if (await this.runOnce(term, condition, loop)) loop.wake();
    });
    return loop.wake;
  }

  /** Returns whether more is left to do. */
  private async runOnce(term: Term, condition: AlertCondition, loop: Loop): Promise<boolean> {
    const { kind } = condition;
    const open = await this.alerts.live(kind);
    const findings = await condition.find(new Set(open.map(({ subject }) => subject)));
    if (!findings) return false;
    const { begun, ended } = diffFindings(findings, open);
    const due = <Row extends { subject: string }>(rows: Row[]) =>
      rows.filter(({ subject }) => !loop.isSetAside(subject)).slice(0, BATCH_SIZE);
    const [opening, closing] = [due(begun), due(ended)];
    if (opening.length + closing.length === 0) return false;

    const itemOf = ({ subject }: { subject: string }) => ({ id: subject });
    await loop.batch(opening, itemOf, async (some) => {
      const openings: AlertOpening[] = [];
      for (const finding of some)
        openings.push({ subject: finding.subject, name: finding.name, ...(await finding.describe()) });
      await term.transaction((tx) => this.recorder.open(tx, kind, openings, { news: !condition.allClear }));
    });
    await loop.batch(closing, itemOf, async (some) => {
      const closings: AlertClosing[] = [];
      for (const alert of some) closings.push({ id: alert.id, allClear: await condition.allClear?.(alert) });
      await term.transaction((tx) => this.recorder.close(tx, kind, closings));
    });
    this.sender.wake();
    return Math.max(opening.length, closing.length) === BATCH_SIZE;
  }
}
