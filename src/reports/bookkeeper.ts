import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { EventCenter } from '../events/event-center';
import { Background } from '../platform/background';
import { Leadership } from '../platform/leadership';
import { Capacity } from './capacity';
import { Ledger } from './ledger';
import { CLOSED_ATTEMPTS, ENDED_BUILDS } from './sources';

/** Writes down what reports are made from, while this instance leads. It keeps that off the way of a build. */
@Injectable()
export class Bookkeeper {
  private readonly count: () => void;
  private readonly record: () => void;

  constructor(leadership: Leadership, background: Background, events: EventCenter, ledger: Ledger, capacity: Capacity) {
    const currentTerm = leadership.perTerm((term) => term);
    this.count = background.loop('counting builds', async () => {
      const term = currentTerm();
      if (!term?.active) return;
      const more = [await ledger.count(term, CLOSED_ATTEMPTS), await ledger.count(term, ENDED_BUILDS)];
      if (more.includes(true)) this.count();
    });
    this.record = background.loop("recording the fleet's capacity", async () => {
      const term = currentTerm();
      if (term?.active) await capacity.record(term);
    });
    for (const name of ['controller.registered', 'controller.changed'] as const) events.on(name, this.record);
  }

  @Interval(2000)
  sweep(): void {
    this.count();
    this.record();
  }
}
