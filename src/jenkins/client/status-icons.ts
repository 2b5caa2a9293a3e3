import type { JenkinsResult } from './execution-calls';

/* The ball color and the weather icon with which Jenkins' remote API sums a job up. */

const COLORS: Record<JenkinsResult, string> = {
  SUCCESS: 'blue',
  UNSTABLE: 'yellow',
  FAILURE: 'red',
  NOT_BUILT: 'notbuilt',
  ABORTED: 'aborted',
};

/** A job's `color`, by its last result. */
export const ballColor = (result: JenkinsResult | null | undefined, disabled: boolean, building: boolean): string =>
  (disabled ? 'disabled' : COLORS[result ?? 'NOT_BUILT']) + (building ? '_anime' : '');

/** Jenkins judges a job's health by this many builds that succeeded, were unstable or failed. */
export const HEALTH_BUILDS = 5;

/** The fields of a `healthReport`. */
export function stabilityReport(failed: number, of: number) {
  const score = Math.floor((100 * (of - failed)) / of);
  const band = ['00to19', '20to39', '40to59', '60to79', '80plus'][Math.max(0, Math.ceil(score / 20) - 1)];
  const summary = failed === 0 ? 'No recent' : score === 0 ? 'All recent' : `${failed} out of the last ${of}`;
  const description = `Build stability: ${summary} builds failed.`;
  return { description, iconClassName: `icon-health-${band}`, iconUrl: `health-${band}.png`, score };
}
