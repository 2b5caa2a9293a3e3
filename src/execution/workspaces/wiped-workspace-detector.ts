import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Database } from '../../platform/database/database';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { Settings } from '../../platform/config/settings';

const PER_CHECK = 10;

interface Row {
  jobId: number;
  job: string;
  number: number;
  usedAt: Date;
}

/** Goes round each controller's workspaces, and forgets those that someone has wiped. */
@Injectable()
export class WipedWorkspaceDetector {
  /** For each controller, the last job that was checked. */
  private readonly cursors = new Map<number, number>();
  private readonly underWay = new Set<number>();
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    settings: Settings,
    private readonly database: Database,
    private readonly fleet: FleetService,
    private readonly records: JobStatsService,
  ) {
    const everyMs = settings.env.JSCHED_WORKSPACE_CHECK_MS;
    this.loop = loops.onLeader({ name: 'checking workspaces', item: 'controller', everyMs }, () => this.checkAll());
  }

  private async checkAll(): Promise<void> {
    for (const controller of await this.fleet.all()) {
      const { id, state } = controller;
      if (state !== 'up' || this.underWay.has(id)) continue;
      const rows = await this.database.rows<Row>(
        `SELECT w.jobId, w.executionJob AS job, w.executionNumber AS number, w.usedAt
         FROM workspaces w JOIN jobs j ON j.id = w.jobId AND j.nameKey = w.nameKey
         WHERE w.controllerId = ? AND w.jobId > ? ORDER BY w.jobId LIMIT ${PER_CHECK}`,
        [id, this.cursors.get(id) ?? 0],
      );
      this.cursors.set(id, rows[PER_CHECK - 1]?.jobId ?? 0);
      this.underWay.add(id);
      void this.loop
        .start({ id: controller.name }, () => this.check(controller, rows))
        .finally(() => this.underWay.delete(id));
    }
  }

  private async check(controller: Controller, rows: Row[]): Promise<void> {
    try {
      for (const { jobId, usedAt, ...execution } of rows) {
        if (await this.fleet.client(controller).workspaces.isWiped(execution))
          await this.records.forgetWorkspaces(jobId, { controllerId: controller.id, usedAt });
      }
    } catch (error) {
      // A workspace that can't be looked at is taken to be there, which at worst costs one fetch.
      if (!(error instanceof JenkinsError)) throw error;
    }
  }
}
