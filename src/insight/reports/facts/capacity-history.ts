import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { Clock } from '../../../platform/database/clock';
import type { Term } from '../../../platform/leadership/term';
import { Loops } from '../../../platform/loops/loops';
import type { TimeWindow } from '../aggregation/periods';
import type { ControllerSpan } from './controller-span.entity';
import { ControllerSpanRepository } from './controller-span.repository';
import { NameDictionary } from './name-dictionary';

const latest = (...times: (Date | null | undefined)[]) => new Date(Math.max(...times.map((time) => Number(time ?? 0))));

/** Records how many slots each controller had at each time, and when it was down. */
@Injectable()
export class CapacityHistory {
  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly spans: ControllerSpanRepository,
    private readonly fleet: FleetService,
    private readonly names: NameDictionary,
    private readonly clock: Clock,
  ) {
    const loop = loops.onLeader({ name: "recording the fleet's capacity", everyMs: 2000 }, (term) => this.record(term));
    for (const name of ['controller.registered', 'controller.changed'] as const) events.on(name, loop.wake);
  }

  spansIn({ since, until }: TimeWindow): Promise<ControllerSpan[]> {
    return this.spans.findOverlapping(new Date(since), new Date(until));
  }

  /** Closes the span of each controller that has changed or is gone, and opens a span for its present state. */
  private async record(term: Term): Promise<void> {
    const openSpans = new Map((await this.spans.findOpen()).map((span) => [span.controller, span]));
    for (const { name, state, executors, downSince, createdAt } of await this.fleet.all()) {
      const controller = await this.names.controllerNumber(name);
      const down = state === 'down';
      const slots = down ? 0 : executors;
      const open = openSpans.get(controller);
      openSpans.delete(controller);
      if (open?.down === down && open.slots === slots) continue;
      await term.transaction(async (tx) => {
        const changedAt = latest((down && downSince) || this.clock.now(), open?.since);
        await this.spans.closeOpenSpanOf(tx, controller, changedAt);
        const since = latest(await this.spans.lastEndOf(tx, controller), down ? downSince : createdAt);
        await this.spans.insertAll(tx, [{ controller, slots, down, since, until: null }]);
      });
    }
    const ofRemovedControllers = [...openSpans.values()].map(({ id }) => id);
    if (ofRemovedControllers.length > 0)
      await term.transaction((tx) => this.spans.closeAll(tx, ofRemovedControllers, this.clock.now()));
  }
}
