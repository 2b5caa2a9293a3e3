import { Injectable } from '@nestjs/common';
import type { Counter, Gauge } from 'prom-client';
import { Loops } from '../../platform/loops/loops';
import { MetricRegistry } from './metric-registry';

/** The metrics of failures in this instance's background loops. */
@Injectable()
export class LoopMetrics {
  private readonly failures: Counter<'loop'>;
  private readonly failing: Gauge<'loop'>;

  constructor(
    metrics: MetricRegistry,
    private readonly loops: Loops,
  ) {
    this.failures = metrics.counter('loop_failures_total', "Failures of a background loop's runs and items.", 'loop');
    this.failing = metrics.gauge(
      'loop_failing',
      'Whether a background loop, or one of its items, keeps failing.',
      'loop',
    );
  }

  update(): void {
    this.failures.reset();
    for (const loop of this.loops.all) {
      this.failures.inc({ loop: loop.options.name }, loop.total);
      this.failing.set({ loop: loop.options.name }, loop.persistentFailure() ? 1 : 0);
    }
  }
}
