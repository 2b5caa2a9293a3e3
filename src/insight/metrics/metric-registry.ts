import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/**
 * Makes and holds this instance's `jsched_*` metrics. prom-client's global registry would be shared by all instances in
 * a process.
 */
@Injectable()
export class MetricRegistry {
  readonly registry = new Registry();

  counter<Label extends string = never>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ ...this.optionsFor(name, help), labelNames });
  }

  gauge<Label extends string = never>(name: string, help: string, ...labelNames: Label[]): Gauge<Label> {
    return new Gauge({ ...this.optionsFor(name, help), labelNames });
  }

  /** Makes a histogram whose buckets are seconds, and returns a function that observes milliseconds. */
  timer(name: string, help: string, buckets: number[]): (ms: number) => void {
    const histogram = new Histogram({ ...this.optionsFor(name, help), buckets });
    // A duration's start and end may come from different instances, whose clocks differ by a few milliseconds.
    return (ms) => histogram.observe(Math.max(ms, 0) / 1000);
  }

  private optionsFor(name: string, help: string) {
    return { name: `jsched_${name}`, help, registers: [this.registry] };
  }
}
