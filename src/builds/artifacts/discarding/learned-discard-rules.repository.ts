import { Injectable } from '@nestjs/common';
import type { DiscardRule } from '../../../jenkins/job-xml/facts/discard-rule';
import { Database } from '../../../platform/database/database';
import { LearnedDiscardRule } from './learned-discard-rule.entity';

/** The table `learned_discard_rules`. */
@Injectable()
export class LearnedDiscardRulesRepository {
  constructor(private readonly database: Database) {}

  async ruleOf(versionId: number): Promise<DiscardRule | null> {
    return (await this.database.manager.findOneBy(LearnedDiscardRule, { versionId }))?.rule ?? null;
  }

  /** Keeps the stored rule if that came from a build which began later than this one. */
  async saveUnlessOlder(versionId: number, buildId: number, rule: DiscardRule | null): Promise<void> {
    await this.database.execute(
      `INSERT INTO learned_discard_rules VALUES (?, ?, (SELECT MIN(id) FROM attempts WHERE buildId = ?))
       ON DUPLICATE KEY UPDATE rule = IF(VALUES(firstAttemptId) < firstAttemptId, rule, VALUES(rule)),
         firstAttemptId = GREATEST(firstAttemptId, VALUES(firstAttemptId))`,
      [versionId, JSON.stringify(rule), buildId],
    );
  }
}
