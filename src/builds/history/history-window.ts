import type { JenkinsResult } from '../../jenkins/client/execution-calls';

/** A build sees at least this many of the builds before it. */
export const RECENT_BUILDS = 20;
/** Scripts gather the changes since the last success, so it sees all of those builds too, up to this many. */
export const MOST_BUILDS = 100;

/**
 * Those of a job's earlier builds, given newest first, that a build is shown. The newest with each result is among them
 * however old it is. A build that still runs has no result.
 */
export function historyWindow<Earlier extends { result: JenkinsResult | null }>(earlier: Earlier[]): Earlier[] {
  const lastSuccess = earlier.findIndex(({ result }) => result === 'SUCCESS');
  const unbroken = lastSuccess < 0 ? MOST_BUILDS : Math.min(Math.max(lastSuccess + 1, RECENT_BUILDS), MOST_BUILDS);
  const seen = new Set<JenkinsResult | null>();
  return earlier.filter(({ result }, index) => {
    const isNewestOfItsKind = !seen.has(result);
    seen.add(result);
    return index < unbroken || isNewestOfItsKind;
  });
}
