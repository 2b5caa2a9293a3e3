import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { NotLeader, type Term } from '../../platform/leadership/term';
import { Log, messageOf } from '../../platform/logging/log';
import { isItemFault } from '../../platform/loops/item-fault';
import type { RetryItem } from '../../platform/loops/retries';
import { oneLine } from '../../platform/text/words';
import { BuildLifecycle } from './build-lifecycle';

/**
 * Ends the builds whose usual steps fail inside the scheduler, so that none keeps a slot or blocks a lane for ever.
 * A build that runs to its result does not come here: `AttemptFinisher` ends it.
 */
@Injectable()
export class BuildTerminator {
  constructor(
    private readonly buildLifecycle: BuildLifecycle,
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  /**
   * The build as an item that a loop retries. If the loop keeps failing for it, the build ends as `error` with the
   * reason "the scheduler could not <step>", where `step` is such as "start it".
   */
  asRetryItem(term: Term, buildId: number, step: string): RetryItem {
    const giveUp = (cause: string) =>
      this.end(buildId, `the scheduler could not ${step}: ${cause}`, false, (work) => term.step(buildId, work));
    return { id: buildId, giveUp };
  }

  /** As `BuildLifecycle.stop` or `dismiss`, but it also works for a build whose every transition fails. */
  async cancel(buildId: number, reason: string, step: 'stop' | 'dismiss' = 'stop'): Promise<boolean> {
    try {
      return await this.database.transaction((tx) => this.buildLifecycle[step](tx, buildId, reason));
    } catch (error) {
      if (!isItemFault(error)) throw error;
      return this.end(buildId, reason, true, (work) => this.database.transaction(work));
    }
  }

  private async end(
    buildId: number,
    reason: string,
    cancelled: boolean,
    transaction: (work: (tx: Transaction) => Promise<boolean>) => Promise<boolean>,
  ): Promise<boolean> {
    try {
      return await transaction((tx) => this.buildLifecycle.terminate(tx, buildId, { reason, cancelled }));
    } catch (error) {
      if (!isItemFault(error) || error instanceof NotLeader) throw error;
      this.log.error("the webhooks of a build's end could not be stored", error, { buildId });
      const unannounced = oneLine(messageOf(error));
      return transaction((tx) => this.buildLifecycle.terminate(tx, buildId, { reason, cancelled, unannounced }));
    }
  }
}
