import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../../builds/lifecycle/attempts.repository';
import { BuildsRepository } from '../../../builds/lifecycle/builds.repository';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { groupBy } from '../../../platform/util/group-by';
import { dayOf, type Fact, type FactSeries, packFacts } from './fact-format';
import { factsOf, type FactSource, FactSources } from './fact-sources';
import { ReportBlockRepository } from './report-block.repository';

const BATCH_ROWS = 500;

/** Packs a fact for each build and attempt that has ended. The leader does so in the background, so no build waits for it. */
@Injectable()
export class FactWriter {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly sources: FactSources,
    private readonly blocks: ReportBlockRepository,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'counting builds', item: 'row', everyMs: 2000 }, (term) => this.runOnce(term));
  }

  private async runOnce(term: Term): Promise<void> {
    const moreAttempts = await this.countBatch(term, this.sources.closedAttempts, this.attempts);
    const moreBuilds = await this.countBatch(term, this.sources.endedBuilds, this.builds);
    if (moreAttempts || moreBuilds) this.loop.wake();
  }

  /** Returns whether more rows may be left. */
  private async countBatch<Kind extends Fact, Row extends { id: number }>(
    term: Term,
    source: FactSource<Kind, Row>,
    repository: BuildsRepository | AttemptsRepository,
  ): Promise<boolean> {
    const { loop } = this;
    const rows = await source.readUncounted(this.database, BATCH_ROWS + loop.setAside.length);
    const itemOf = ({ id }: Row) => ({ id: `${id} of ${source.series.name}` });
    const due = rows.filter((row) => !loop.isSetAside(itemOf(row).id));
    await loop.batch(due, itemOf, async (batch) => {
      const facts = await factsOf(source, batch, this.clock.now());
      const ids = batch.map(({ id }) => id);
      await term.transaction(async (tx) => {
        // False if an earlier batch, whose commit got no answer, has landed since these rows were read.
        if (await repository.markCountedIfAllUncounted(tx, ids)) await this.append(tx, source.series, facts);
      });
    });
    return due.length >= BATCH_ROWS;
  }

  private async append<Kind extends Fact>(tx: Transaction, series: FactSeries<Kind>, facts: Kind[]): Promise<void> {
    for (const [day, ofDay] of groupBy(facts, ({ endedAt }) => dayOf(endedAt))) {
      const earliest = new Date(Math.min(...ofDay.map((fact) => series.beganAt(fact))));
      await this.blocks.append(tx, {
        series: series.name,
        day,
        earliest,
        count: ofDay.length,
        facts: packFacts(series, ofDay),
      });
    }
  }
}
