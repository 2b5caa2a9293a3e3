import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Settings } from '../../platform/config/settings';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { WorkspacesQueries, type WorkspaceToCheck } from './workspaces.queries';

const WORKSPACES_PER_CHECK = 10;

/** Checks each controller's workspaces, a few at a time, and forgets those that someone has wiped. */
@Injectable()
export class WipedWorkspaceDetector {
  /** For each controller, the last job that was checked. */
  private readonly cursors = new Map<number, number>();
  private readonly underWay = new Set<number>();
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    settings: Settings,
    private readonly queries: WorkspacesQueries,
    private readonly fleet: FleetService,
    private readonly jobStats: JobStatsService,
  ) {
    const everyMs = settings.env.JSCHED_WORKSPACE_CHECK_MS;
    this.loop = loops.onLeader({ name: 'checking workspaces', item: 'controller', everyMs }, () => this.checkAll());
  }

  private async checkAll(): Promise<void> {
    for (const controller of await this.fleet.all()) {
      const { id, state } = controller;
      if (state !== 'up' || this.underWay.has(id)) continue;
      const workspaces = await this.queries.workspacesAfter(id, this.cursors.get(id) ?? 0, WORKSPACES_PER_CHECK);
      this.cursors.set(id, workspaces[WORKSPACES_PER_CHECK - 1]?.jobId ?? 0);
      this.underWay.add(id);
      void this.loop
        .start({ id: controller.name }, () => this.check(controller, workspaces))
        .finally(() => this.underWay.delete(id));
    }
  }

  private async check(controller: Controller, workspaces: WorkspaceToCheck[]): Promise<void> {
    try {
      for (const { jobId, usedAt, ...execution } of workspaces) {
        if (await this.fleet.client(controller).workspaces.isWiped(execution))
          await this.jobStats.forgetWorkspaces(jobId, { controllerId: controller.id, usedAt });
      }
    } catch (error) {
      // A workspace that can't be looked at is taken to be there, which at worst costs one fetch.
      if (!(error instanceof JenkinsError)) throw error;
    }
  }
}
