import { Injectable } from '@nestjs/common';
import type { Attempt } from '../builds/rows';
import { configuredRule, declaredRule, type DiscardRule } from '../jenkins/discard-rule';
import { type Element, parseXml, textOf } from '../jenkins/xml';
import { JobVersions } from '../jobs/job-versions';
import { Clock, DAY_MS } from '../platform/clock';
import { Database } from '../platform/database';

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
export class DiscardRules {
  private readonly cache = new Map<number, Configured>();

  constructor(
    private readonly database: Database,
    private readonly versions: JobVersions,
    private readonly clock: Clock,
  ) {}

  /** Null if it has none, or if its script has yet to show which. */
  async of(versionId: number): Promise<DiscardRule | null> {
    const { rule, mayDeclare } = await this.configured(versionId);
    if (!mayDeclare) return rule;
    const [learned] = await this.database.rows<{ rule: string }>(
      'SELECT rule FROM learned_discard_rules WHERE versionId = ?',
      [versionId],
    );
    return JSON.parse(learned?.rule ?? 'null') as DiscardRule | null;
  }

  /**
   * `copy` is the Pipeline on its controller after a run. Unless the run was `whole`, it may have ended before its
   * script set a rule that keeps more than the configured one, so then no rule applies until the next run.
   * A run that ends after one that began later changes nothing, as its Jenkinsfile may be the older one.
   */
  async learn({ versionId, buildId }: Attempt, copy: Element, whole: boolean): Promise<void> {
    const { rule, mayDeclare } = await this.configured(versionId);
    if (!mayDeclare) return;
    const declared = declaredRule(copy);
    const learned = declared === undefined && whole ? rule : (declared ?? null);
    await this.database.execute(
      `INSERT INTO learned_discard_rules VALUES (?, ?, (SELECT MIN(id) FROM attempts WHERE buildId = ?))
       ON DUPLICATE KEY UPDATE rule = IF(VALUES(firstAttemptId) < firstAttemptId, rule, VALUES(rule)),
         firstAttemptId = GREATEST(firstAttemptId, VALUES(firstAttemptId))`,
      [versionId, JSON.stringify(learned), buildId],
    );
  }

  /** Of the jobs that were saved lately. */
  async extended(): Promise<ExtendedRule[]> {
    const saves = await this.database.rows<Omit<ExtendedRule, 'days'> & { earlierId: number }>(
      `SELECT j.name AS job, j.id AS jobId, j.versionId, e.id AS earlierId FROM jobs j
       STRAIGHT_JOIN job_versions v ON v.id = j.versionId
       STRAIGHT_JOIN job_versions e ON e.jobId = j.id AND e.number BETWEEN v.number - ? AND v.number - 1
       WHERE j.deletedAt IS NULL AND v.createdAt > ?`,
      [RECENT.versions, this.clock.in(-RECENT.ms)],
    );
    const extended = new Map<number, ExtendedRule>();
    for (const { earlierId, ...job } of saves) {
      const earlierDays = (await this.of(earlierId))?.days ?? Infinity;
      if (earlierDays === Infinity) continue;
      const rule = await this.of(job.versionId);
      if (!rule && (await this.configured(job.versionId)).mayDeclare) continue;
      if (earlierDays < (rule?.days ?? Infinity)) extended.set(job.jobId, { ...job, days: rule?.days ?? null });
    }
    return [...extended.values()];
  }

  private async configured(versionId: number): Promise<Configured> {
    const cached = this.cache.get(versionId);
    if (cached) return cached;
    const { facts } = await this.versions.get(versionId);
    const root = parseXml(await this.versions.configXml(versionId));
    const mayDeclare = facts.mayRewrite || textOf(root, 'definition', 'script').includes('buildDiscarder');
    const configured = { rule: configuredRule(root), mayDeclare };
    if (this.cache.size >= MAX_CACHED) this.cache.clear();
    this.cache.set(versionId, configured);
    return configured;
  }
}
