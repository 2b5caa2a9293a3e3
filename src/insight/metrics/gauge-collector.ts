import type { Gauge } from 'prom-client';

/**
 * Gauges of the whole fleet. Every instance reads them from the database, so they outlast any one instance and its
 * time as leader.
 */
export interface GaugeCollector {
  readonly name: string;
  readonly gauges: Gauge[];
  /** Returns the step that sets the gauges, which by then are empty. */
  read(): Promise<() => void>;
}
