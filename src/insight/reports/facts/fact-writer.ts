import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { CapacityHistory } from './capacity-history';
import { FactReader } from './fact-reader';
import { CLOSED_ATTEMPTS, ENDED_BUILDS } from './fact-sources';

/** Writes down what reports are made from, while this instance leads. It keeps that off the way of a build. */
@Injectable()
export class FactWriter {
  constructor(loops: Loops, events: EventCenter, factReader: FactReader, capacity: CapacityHistory) {
    const counting: Loop = loops.onLeader({ name: 'counting builds', item: 'row', everyMs: 2000 }, async (term) => {
      const more = [
        await factReader.count(term, CLOSED_ATTEMPTS, counting),
        await factReader.count(term, ENDED_BUILDS, counting),
      ];
      if (more.includes(true)) counting.wake();
    });
    const recording = loops.onLeader({ name: "recording the fleet's capacity", everyMs: 2000 }, (term) =>
      capacity.record(term),
    );
    for (const name of ['controller.registered', 'controller.changed'] as const) events.on(name, recording.wake);
  }
}
