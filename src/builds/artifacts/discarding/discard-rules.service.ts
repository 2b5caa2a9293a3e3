import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Attempt } from '../../lifecycle/attempt.entity';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import { jobXmlThreads } from '../../../jenkins/job-xml/job-xml-threads';

const MAX_CACHED = 20_000;
/** How long after a save a controller that was away still has its copy's discarder updated, and how many saves back. */
const RECENT = { ms: 7 * DAY_MS, versions: 10 };

/** A job that keeps its artifacts for more days than it did. */
export interface ExtendedRule {
  job: string;
  jobId: number;
  versionId: number;
  days: number | null;
}

interface Configured {
  rule: DiscardRule | null;
  /** Its script may replace that rule. */
  mayDeclare: boolean;
}

/** Each job version's rule for discarding artifacts. */
@Injectable()
export class DiscardRulesService {
  private readonly cache = new LRUCache<number, Configured>({ max: MAX_CACHED });
  /** What the last `extended` used, which the next needs again and the cache may be too small for. */
  private swept = new Map<number, Configured>();

  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
    private readonly clock: Clock,
  ) {}

  /** Null if it has none, or if its script has yet to show which. */
  async ruleOf(versionId: number): Promise<DiscardRule | null> {
    return this.inForce(versionId, await this.configured(versionId));
  }

  /**
   * `declared` is what the Pipeline's script has set on its controller. Unless the run was `whole`, it may have ended before its
   * script set a rule that keeps more than the configured one, so then no rule applies until the next run.
   * A run that ends after one that began later changes nothing, as its Jenkinsfile may be the older one.
   */
  async recordDeclared(
    { versionId, buildId }: Attempt,
    declared: DiscardRule | null | undefined,
    whole: boolean,
  ): Promise<void> {
    const { rule, mayDeclare } = await this.configured(versionId);
    if (!mayDeclare) return;
    const learned = declared === undefined && whole ? rule : (declared ?? null);
    await this.database.execute(
      `INSERT INTO learned_discard_rules VALUES (?, ?, (SELECT MIN(id) FROM attempts WHERE buildId = ?))
       ON DUPLICATE KEY UPDATE rule = IF(VALUES(firstAttemptId) < firstAttemptId, rule, VALUES(rule)),
         firstAttemptId = GREATEST(firstAttemptId, VALUES(firstAttemptId))`,
      [versionId, JSON.stringify(learned), buildId],
    );
  }

  /** Of the jobs that were saved lately. */
  async recentlyExtended(): Promise<ExtendedRule[]> {
    const saves = await this.database.rows<Omit<ExtendedRule, 'days'> & { earlierId: number }>(
      `SELECT j.name AS job, j.id AS jobId, j.versionId, e.id AS earlierId FROM jobs j
       STRAIGHT_JOIN job_versions v ON v.id = j.versionId
       STRAIGHT_JOIN job_versions e ON e.jobId = j.id AND e.number BETWEEN v.number - ? AND v.number - 1
       WHERE j.deletedAt IS NULL AND v.createdAt > ?`,
      [RECENT.versions, this.clock.in(-RECENT.ms)],
    );
    const extended = new Map<number, ExtendedRule>();
    const used = new Map<number, Configured>();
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
    this.swept = used;
    return [...extended.values()];
  }

  private async inForce(versionId: number, { rule, mayDeclare }: Configured): Promise<DiscardRule | null> {
    if (!mayDeclare) return rule;
    const [learned] = await this.database.rows<{ rule: string }>(
      'SELECT rule FROM learned_discard_rules WHERE versionId = ?',
      [versionId],
    );
    return JSON.parse(learned?.rule ?? 'null') as DiscardRule | null;
  }

  private async configured(versionId: number): Promise<Configured> {
    const cached = this.swept.get(versionId) ?? this.cache.get(versionId);
    if (cached) return cached;
    const { facts, jobId } = await this.versions.get(versionId);
    const xml = await this.versions.configXml(versionId);
    const { rule, inScript } = await jobXmlThreads.run(await this.versions.tenantOf(jobId), 'discarderOf', xml);
    const configured = { rule, mayDeclare: facts.mayRewrite || inScript };
    this.cache.set(versionId, configured);
    return configured;
  }
}
