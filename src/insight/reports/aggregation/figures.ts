import type { Distribution } from './distribution';

// Rounds durations and ratios into the figures that reports show.

export const secondsOf = (ms: number): number => Math.round(ms) / 1000;
const orNull = (ms: number | null) => (ms === null ? null : secondsOf(ms));

export const ratioOf = (part: number, whole: number): number | null =>
  whole > 0 ? Math.round((part / whole) * 10_000) / 10_000 : null;

export const medianOf = (values: Distribution): number | null => orNull(values.quantile(0.5));

export const durationFigures = (values: Distribution) => ({
  durationMeanSeconds: orNull(values.mean),
  durationMedianSeconds: medianOf(values),
  durationP95Seconds: orNull(values.quantile(0.95)),
});

export const waitFigures = (values: Distribution) => ({
  waitMeanSeconds: orNull(values.mean),
  waitMedianSeconds: medianOf(values),
  waitP95Seconds: orNull(values.quantile(0.95)),
});
