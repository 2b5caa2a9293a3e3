import { Injectable } from '@nestjs/common';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Term } from '../../../platform/leadership/term';
import { NameDictionary } from './name-dictionary';
import type { TimeWindow } from '../aggregation/periods';

/** A row of `controller_spans`. */
export interface Span {
  id: number;
  controller: number;
  slots: number;
  down: boolean;
  since: Date;
  until: Date | null;
}

const latest = (...times: (Date | null | undefined)[]) => new Date(Math.max(...times.map((time) => Number(time ?? 0))));

/** How many slots each controller had at each time, and when it was down. */
@Injectable()
export class CapacityHistory {
  constructor(
    private readonly database: Database,
    private readonly fleet: FleetService,
    private readonly nameDictionary: NameDictionary,
    private readonly clock: Clock,
  ) {}

  read({ since, until }: TimeWindow): Promise<Span[]> {
    return this.database.rows('SELECT * FROM controller_spans WHERE (until IS NULL OR until > ?) AND since < ?', [
      new Date(since),
      new Date(until),
    ]);
  }

  /** Ends the spans that no longer hold, and begins those that do. */
  async record(term: Term): Promise<void> {
    const spans = await this.database.rows<Span>('SELECT * FROM controller_spans WHERE until IS NULL');
    const open = new Map(spans.map((span) => [span.controller, span]));
    for (const { name, state, executors, downSince, createdAt } of await this.fleet.all()) {
      const controller = await this.nameDictionary.controllerNumber(name);
      const down = state === 'down';
      const slots = down ? 0 : executors;
      const old = open.get(controller);
      open.delete(controller);
      if (old && Boolean(old.down) === down && old.slots === slots) continue;
      await term.transaction(async (tx) => {
        const changedAt = latest((down && downSince) || this.clock.now(), old?.since);
        await tx.update('controller_spans', { until: changedAt }, 'controller = ? AND until IS NULL', [controller]);
        const [last] = await tx.rows<Pick<Span, 'until'>>(
          'SELECT MAX(until) AS until FROM controller_spans WHERE controller = ?',
          [controller],
        );
        const since = latest(last?.until, down ? downSince : createdAt);
        await tx.insert('controller_spans', [{ controller, slots, down, since }]);
      });
    }
    const removed = [...open.values()].map(({ id }) => id);
    if (removed.length > 0)
      await term.transaction((tx) =>
        tx.update('controller_spans', { until: this.clock.now() }, 'id IN (?)', [removed]),
      );
  }
}
