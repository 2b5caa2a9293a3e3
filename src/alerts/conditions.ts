import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Background } from '../platform/background';
import { Leadership } from '../platform/leadership';
import type { Term } from '../platform/term';
import { AlertStore, type Closing, type Opening } from './alert-store';
import { compare, type Condition } from './condition';
import { Herald } from './herald';

const BATCH = 200;

/** Keeps the stored alerts in step with what is wrong, while this instance leads. */
@Injectable()
export class Conditions implements OnModuleDestroy {
  private readonly currentTerm: () => Term | undefined;
  private readonly loops: { nudge: () => void; timer: NodeJS.Timeout }[] = [];

  constructor(
    leadership: Leadership,
    private readonly background: Background,
    private readonly store: AlertStore,
    private readonly herald: Herald,
  ) {
    this.currentTerm = leadership.perTerm((term) => {
      for (const { nudge } of this.loops) setImmediate(nudge);
      return term;
    });
  }

  onModuleDestroy(): void {
    for (const { timer } of this.loops) clearInterval(timer);
  }

  /** Each condition has its own loop, so a slow one delays no other. Returns its nudge. */
  watch(condition: Condition): () => void {
    const nudge: () => void = this.background.loop(`looking for ${condition.kind}`, async () => {
      const term = this.currentTerm();
      if (term?.working && (await this.runOnce(term, condition))) nudge();
    });
    this.loops.push({ nudge, timer: setInterval(nudge, condition.everyMs ?? 1000).unref() });
    return nudge;
  }

  /** Returns whether more is left to do. */
  private async runOnce(term: Term, condition: Condition): Promise<boolean> {
    const { kind } = condition;
    const open = await this.store.live(kind);
    const findings = await condition.find(new Set(open.map(({ subject }) => subject)));
    if (!findings) return false;
    const { begun, ended } = compare(findings, open);
    if (begun.length + ended.length === 0) return false;

    const openings: Opening[] = [];
    for (const finding of begun.slice(0, BATCH)) {
      const { subject, name } = finding;
      openings.push({ subject, name, ...(await finding.describe()) });
    }
    const closings: Closing[] = [];
    for (const alert of ended.slice(0, BATCH))
      closings.push({ id: alert.id, words: await condition.allClear?.(alert) });

    await term.transaction(async (tx) => {
      await this.store.open(tx, kind, openings, { news: !condition.allClear });
      await this.store.close(tx, kind, closings);
    });
    this.herald.nudge();
    return Math.max(begun.length, ended.length) > BATCH;
  }
}
