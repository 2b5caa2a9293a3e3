import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';
import { jobXmlThreads } from '../../../jenkins/job-xml/job-xml-threads';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { DiscardingQueries } from './discarding.queries';
import { LearnedDiscardRulesRepository } from './learned-discard-rules.repository';

const MAX_CACHED = 20_000;
/**
 * For how long after a save the discarders of a job's copies are updated, and how many earlier versions are compared.
 */
const RECENT = { ms: 7 * DAY_MS, versions: 10 };

/** A job that keeps its artifacts for more days than it did. */
export interface ExtendedRule {
  job: string;
  jobId: number;
  versionId: number;
  days: number | null;
}

interface ConfiguredRule {
  rule: DiscardRule | null;
  /** The version's script may replace the rule of its `config.xml`. */
  mayDeclare: boolean;
}

/** Finds each job version's rule for discarding artifacts, in its `config.xml` or from what its script has set. */
@Injectable()
export class DiscardRulesService {
  private readonly cache = new LRUCache<number, ConfiguredRule>({ max: MAX_CACHED });
  /**
   * What the last call of `recentlyExtended` used. The next call needs it again, and the cache may be too small for it.
   */
  private lastUsed = new Map<number, ConfiguredRule>();

  constructor(
    private readonly learnedRules: LearnedDiscardRulesRepository,
    private readonly queries: DiscardingQueries,
    private readonly versions: JobVersionsService,
    private readonly clock: Clock,
  ) {}

  /** Null if the version has no rule, or if its script has yet to run and show it. */
  async ruleOf(versionId: number): Promise<DiscardRule | null> {
    return this.inForce(versionId, await this.configured(versionId));
  }

  /**
   * `declared` is what the Pipeline's script has set on its controller. Unless the run was `whole`, it may have ended
   * before its script set a rule that keeps more than the configured one, so then no rule applies until the next run. A
   * run that ends after one that began later changes nothing, as its Jenkinsfile may be the older one.
   */
  async recordDeclared(
    { versionId, buildId }: Attempt,
    declared: DiscardRule | null | undefined,
    whole: boolean,
  ): Promise<void> {
    const { rule, mayDeclare } = await this.configured(versionId);
    if (!mayDeclare) return;
    const learned = declared === undefined && whole ? rule : (declared ?? null);
    await this.learnedRules.saveUnlessOlder(versionId, buildId, learned);
  }

  /** The jobs that were saved lately with a rule that keeps artifacts for more days than before. */
  async recentlyExtended(): Promise<ExtendedRule[]> {
    const saves = await this.queries.earlierVersionsOfJobsSaved(this.clock.in(-RECENT.ms), RECENT.versions);
    const extended = new Map<number, ExtendedRule>();
    const used = new Map<number, ConfiguredRule>();
    const ruleOf = async (versionId: number) => {
      const configured = await this.configured(versionId);
      used.set(versionId, configured);
      return this.inForce(versionId, configured);
    };
    for (const { earlierId, ...job } of saves) {
      const earlierDays = (await ruleOf(earlierId))?.days ?? Infinity;
      if (earlierDays === Infinity) continue;
      const rule = await ruleOf(job.versionId);
      if (!rule && used.get(job.versionId)?.mayDeclare) continue;
      if (earlierDays < (rule?.days ?? Infinity)) extended.set(job.jobId, { ...job, days: rule?.days ?? null });
    }
    this.lastUsed = used;
    return [...extended.values()];
  }

  private async inForce(versionId: number, { rule, mayDeclare }: ConfiguredRule): Promise<DiscardRule | null> {
    return mayDeclare ? this.learnedRules.ruleOf(versionId) : rule;
  }

  private async configured(versionId: number): Promise<ConfiguredRule> {
    const cached = this.lastUsed.get(versionId) ?? this.cache.get(versionId);
    if (cached) return cached;
    const { facts, jobId } = await this.versions.get(versionId);
    const xml = await this.versions.configXml(versionId);
    const { rule, inScript } = await jobXmlThreads.run(await this.versions.tenantOf(jobId), 'discarderOf', xml);
    const configured = { rule, mayDeclare: facts.mayRewrite || inScript };
    this.cache.set(versionId, configured);
    return configured;
  }
}
