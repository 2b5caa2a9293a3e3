import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { CONTROLLER_STATES } from '../fleet/controller.entity';
import { Fleet } from '../fleet/fleet';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { membersThat, problemOf } from '../pools/pool';
import { PoolStore } from '../pools/pool-store';
import { STANDINGS } from '../pools/pools.dto';
import type { Collector } from './collector';
import { Families } from './families';
import { type Held, slotsByUse } from './slots';

const NOTHING: Held = { slots: 0, locked: false };

@Injectable()
export class FleetCollector implements Collector {
  readonly name = 'fleet';
  readonly gauges: [states: Gauge, drained: Gauge, slots: Gauge, disk: Gauge, pods: Gauge, failing: Gauge];

  constructor(
    families: Families,
    private readonly database: Database,
    private readonly fleet: Fleet,
    private readonly pools: PoolStore,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      families.gauge('controller_state', "1 for the controller's state, 0 for the others.", 'controller', 'state'),
      families.gauge('controller_drained', 'Whether a drain, an operation or no approval holds it back.', 'controller'),
      families.gauge('controller_slots', "The controller's slots, by use.", 'controller', 'use'),
      families.gauge('controller_disk_free_bytes', 'Its free space, where that is known.', 'controller'),
      families.gauge('pool_pods', "The pool's pods, by state.", 'pool', 'state'),
      families.gauge('pool_failing', "Whether it can't start pods.", 'pool'),
    ];
  }

  async read(): Promise<() => void> {
    const [controllers, held, pools] = await Promise.all([this.fleet.all(), this.held(), this.pools.read()]);
    const [states, drained, slots, disk, pods, failing] = this.gauges;
    return () => {
      for (const each of controllers) {
        const controller = each.name;
        for (const state of CONTROLLER_STATES) states.set({ controller, state }, Number(each.state === state));
        drained.set({ controller }, Number(each.drained));
        for (const [use, count] of Object.entries(slotsByUse(each, held.get(each.id) ?? NOTHING, this.clock.now())))
          slots.set({ controller, use }, count);
        if (each.disk) disk.set({ controller }, each.disk.free);
      }
      for (const each of pools) {
        for (const state of STANDINGS) pods.set({ pool: each.name, state }, membersThat(each, state).length);
        failing.set({ pool: each.name }, Number(problemOf(each) !== null));
      }
    };
  }

  private async held(): Promise<Map<number, Held>> {
    const rows = await this.database.rows<{ openOn: number; slots: number; locks: number }>(
      `SELECT openOn, SUM(slots) AS slots, SUM(locks) AS locks FROM attempts FORCE INDEX (open_attempts)
       WHERE openOn > 0 GROUP BY openOn`,
    );
    return new Map(
      rows.map(({ openOn, slots, locks }) => [openOn, { slots: Number(slots), locked: Number(locks) > 0 }]),
    );
  }
}
