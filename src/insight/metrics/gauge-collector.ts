import type { Gauge } from 'prom-client';

/**
 * Reads gauges of the whole fleet. Every instance reads them from the database, so they don't depend on which instance
 * leads.
 */
export interface GaugeCollector {
  readonly name: string;
  readonly gauges: Gauge[];
  /** Reads the values, and returns a function that sets the gauges. The gauges are emptied before it is called. */
  read(): Promise<() => void>;
}
