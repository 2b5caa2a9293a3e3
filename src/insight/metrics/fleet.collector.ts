import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { HEALTH_STATES } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { membersInState, poolProblemOf } from '../../operations/pools/pool';
import { PoolReader } from '../../operations/pools/pool-reader';
import { POD_STATES } from '../../operations/pools/pools.dto';
import { Clock } from '../../platform/database/clock';
import type { GaugeCollector } from './gauge-collector';
import { MetricRegistry } from './metric-registry';
import { MetricsQueries } from './metrics.queries';
import { type OccupiedSlots, slotsByUse } from './slots-by-use';

const NO_SLOTS: OccupiedSlots = { slots: 0, locked: false };

/** The gauges of controllers and pools. */
@Injectable()
export class FleetCollector implements GaugeCollector {
  readonly name = 'fleet';
  readonly gauges: [states: Gauge, drained: Gauge, slots: Gauge, disk: Gauge, pods: Gauge, failing: Gauge];

  constructor(
    metrics: MetricRegistry,
    private readonly queries: MetricsQueries,
    private readonly fleet: FleetService,
    private readonly pools: PoolReader,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      metrics.gauge('controller_state', "1 for the controller's state, 0 for the others.", 'controller', 'state'),
      metrics.gauge('controller_drained', 'Whether a drain, an operation or no approval holds it back.', 'controller'),
      metrics.gauge('controller_slots', "The controller's slots, by use.", 'controller', 'use'),
      metrics.gauge('controller_disk_free_bytes', 'Its free space, where that is known.', 'controller'),
      metrics.gauge('pool_pods', "The pool's pods, by state.", 'pool', 'state'),
      metrics.gauge('pool_failing', "Whether it can't start pods.", 'pool'),
    ];
  }

  async read(): Promise<() => void> {
    const [controllers, occupied, pools] = await Promise.all([
      this.fleet.all(),
      this.queries.occupiedSlots(),
      this.pools.read(),
    ]);
    const [states, drained, slots, disk, pods, failing] = this.gauges;
    return () => {
      for (const each of controllers) {
        const controller = each.name;
        for (const state of HEALTH_STATES) states.set({ controller, state }, Number(each.state === state));
        drained.set({ controller }, Number(each.drained));
        for (const [use, count] of Object.entries(
          slotsByUse(each, occupied.get(each.id) ?? NO_SLOTS, this.clock.now()),
        ))
          slots.set({ controller, use }, count);
        if (each.disk) disk.set({ controller }, each.disk.free);
      }
      for (const each of pools) {
        for (const state of POD_STATES) pods.set({ pool: each.name, state }, membersInState(each, state).length);
        failing.set({ pool: each.name }, Number(poolProblemOf(each) !== null));
      }
    };
  }
}
