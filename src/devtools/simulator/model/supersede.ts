import { Interruption } from '../execution/run-thread';
import { DISABLE_CONCURRENT } from './item';
import type { Jenkins } from './jenkins';
import type { RunName } from './questions';

/* Plays the hook's part `supersede`. */

interface Order extends RunName {
  id: string | number;
  milestone: boolean;
  by: { job: string; number: number };
}

const MILESTONE_CAUSE = 'org.jenkinsci.plugins.pipeline.milestone.CancelledCause';

export function supersede({ hookParts, runs }: Jenkins, order: Order): { taken: boolean } {
  const { id, milestone, by } = order;
  const run = hookParts.run(order);
  if (!run?.record.building) return { taken: false };
  if (run.record.supersededBy !== id) {
    run.record.supersededBy = id;
    const causeClass = milestone ? MILESTONE_CAUSE : `${DISABLE_CONCURRENT}$CancelledCause`;
    const message = `Superseded by ${milestone ? by.job : ''}#${by.number}`;
    runs.interrupt(run, new Interruption(message, 'NOT_BUILT', 'superseded', { causeClass }));
  }
  return { taken: true };
}

export function scriptBegun({ hookParts }: Jenkins, name: RunName): { begun: boolean } {
  return { begun: hookParts.run(name)?.record.pipeline?.begun === true };
}
