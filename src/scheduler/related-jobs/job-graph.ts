// Which jobs hold a job's builds back, as Jenkins' dependency graph and the Build Blocker plugin would tell.
import { type ResolvedLink, resolveLink } from '../../jenkins/job-xml/facts/job-triggers';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { namePatternOf } from '../../jenkins/syntax/name-pattern';
import { triggersOfVersion } from '../../jobs/trigger-index/trigger-index';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { orderRuleOf } from '../../jobs/versions/order-of-version';
import { Buckets } from '../../platform/util/buckets';

export interface RelatedJob {
  id: number;
  name: string;
  /** `suspected` is any job, where a script has declared a pattern that can't be applied. */
  as: 'upstream' | 'downstream' | 'named' | 'suspected';
}

/** What a snapshot knows of the jobs that its lanes wait for. */
export interface JobRelations {
  byVersion: ReadonlyMap<number, RelatedJob[]>;
  /** The ids of those with a build that is due or waits, but is in no lane of the snapshot. */
  expected: ReadonlySet<number>;
}

export const NO_RELATIONS: JobRelations = { byVersion: new Map(), expected: new Set() };

const DESCRIPTIONS = {
  upstream: (name: string) => `its upstream job ${name}`,
  downstream: (name: string) => `its downstream job ${name}`,
  named: (name: string) => `the job ${name} that its Build Blocker names`,
  suspected: (name: string) => `the job ${name} (its Build Blocker matches all jobs until it has only names and ".*")`,
};

export const describeRelated = ({ as, name }: RelatedJob): string => DESCRIPTIONS[as](name);

/** A job with the links that it declares. A Pipeline has null, as Jenkins' graph leaves it out. */
export interface GraphJob {
  id: number;
  name: string;
  links: Record<'upstream' | 'downstream', ResolvedLink[]> | null;
}

export function linksOf(version: JobVersion, name: string): GraphJob['links'] {
  if (version.facts.kind === 'pipeline') return null;
  const { upstream, downstream } = triggersOfVersion(version, name);
  const started = version.facts.order?.starts?.map((job) => resolveLink({ job, threshold: 'SUCCESS' }, name)) ?? [];
  return { upstream, downstream: [...downstream, ...started] };
}

type Edge = Record<'upstream' | 'downstream', GraphJob>;

/** The jobs of one tenant. */
export class JobGraph {
  private readonly towards = {
    upstream: new Buckets(({ downstream }: Edge) => downstream.id),
    downstream: new Buckets(({ upstream }: Edge) => upstream.id),
  };
  private readonly related = new Map<number, RelatedJob[]>();

  constructor(readonly jobs: GraphJob[]) {
    const byName = new Map(jobs.map((job) => [jobNameKey(job.name), job]));
    const named = ({ job, fallback }: ResolvedLink) => {
      const found = byName.get(jobNameKey(job)) ?? byName.get(jobNameKey(fallback ?? job));
      return found?.links ? found : [];
    };
    const edges = jobs.flatMap((job) => [
      ...(job.links?.upstream.flatMap(named) ?? []).map((upstream) => ({ upstream, downstream: job })),
      ...(job.links?.downstream.flatMap(named) ?? []).map((downstream) => ({ upstream: job, downstream })),
    ]);
    for (const edge of edges) for (const index of Object.values(this.towards)) index.add(edge);
  }

  relatedTo(version: JobVersion): RelatedJob[] {
    const related = this.related.get(version.id) ?? [
      ...(version.facts.order?.blockedBy ?? []).flatMap((end) => this.reachedFrom(version.jobId, end)),
      ...this.matching(orderRuleOf(version, 'blocker')?.patterns ?? []),
    ];
    this.related.set(version.id, related);
    return related;
  }

  /** The nearest first. */
  private reachedFrom(jobId: number, end: keyof Edge): RelatedJob[] {
    const reached = new Map<number, string>([[jobId, '']]);
    for (const id of reached.keys())
      for (const { [end]: job } of this.towards[end].of(id)) reached.set(job.id, job.name);
    reached.delete(jobId);
    return [...reached].map(([id, name]) => ({ id, name, as: end }));
  }

  private matching(patterns: string[]): RelatedJob[] {
    const tests = patterns.map(namePatternOf);
    return this.jobs.flatMap(({ id, name }): RelatedJob | [] => {
      if (tests.some((test) => test?.(name))) return { id, name, as: 'named' };
      return tests.includes(null) ? { id, name, as: 'suspected' } : [];
    });
  }
}
