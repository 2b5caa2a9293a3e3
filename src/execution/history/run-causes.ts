import { readCause } from '../../builds/lifecycle/cause';
import { userNameOf } from '../../gateway/http/caller';
import type { JobFacts } from '../../jenkins/job-xml/facts/job-facts';
import { jobPath } from '../../jenkins/syntax/job-name';
import type { RunCause } from './history-route';
import type { CausedBuild } from './history.queries';

/** As in Jenkins, a cause names the causes of its upstream build, down to this depth. */
export const MAX_DEPTH = 10;

export type KnownBuild = CausedBuild & { facts: Pick<JobFacts, 'kind' | 'triggers'> };
type Link = { id: number; job: string; number: number };

/** The build whose result or step started this one. */
export function upstreamOf(build: Pick<CausedBuild, 'cause' | 'rebuildOf'>): (Link & { byStep: boolean }) | undefined {
  const { upstream, parent } = readCause(build);
  const link = build.rebuildOf ? undefined : (parent ?? upstream);
  return link && { ...link, byStep: link === parent };
}

/** The cause that Jenkins would give the build. `known` has the builds upstream of it that retention has left. */
export function runCauseOf(build: KnownBuild, known: ReadonlyMap<number, KnownBuild>, depth = 0): RunCause {
  const { tick, push, remote } = build.rebuildOf ? {} : readCause(build);
  const link = upstreamOf(build);
  if (link) {
    const upstream = known.get(link.id);
    const job = upstream?.job ?? link.job;
    return {
      type: 'upstream',
      job,
      number: link.number,
      path: `${jobPath(job).slice(1)}/`,
      byStep: link.byStep && (upstream?.facts.kind ?? 'pipeline') === 'pipeline',
      causes: upstream && depth < MAX_DEPTH ? [runCauseOf(upstream, known, depth + 1)] : [],
    };
  }
  if (tick) return { type: 'timer' };
  if (push) {
    const { own, inline, tracked } = build.facts.triggers;
    const byGitHubTrigger = push.provider === 'GitHub' && [own, inline, tracked].some((it) => it.pushes && !it.polls);
    return { type: 'push', ...(byGitHubTrigger && { gitHubUser: push.pusher ?? '' }) };
  }
  // A caller's note must not be taken for the marker of an attempt.
  if (remote) return { type: 'remote', ...remote, note: remote.note?.replace(/^jsched-/, ' $&') ?? null };
  return { type: 'user', name: userNameOf(build.submittedBy) };
}
