import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { readDiskAndInventory } from '../../fleet/controllers/read-disk-and-inventory';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { warmUpName } from '../../jenkins/job-xml/copy/checkout-jobs';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import type { Job } from '../../jobs/job.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import type { Term } from '../../platform/leadership/term';
import { CheckoutRun } from './checkout-run';
import type { WarmUp } from './warm-up.entity';
import { WarmUpsRepository } from './warm-ups.repository';

/** A warm-up that has made way for builds this often is skipped. */
const MAX_YIELDS = 5;

type WarmUpResult = Pick<WarmUp, 'status' | 'reason'> & Partial<Pick<WarmUp, 'yields'>>;

export interface WarmUpRun {
  warmUp: WarmUp & { job: string; marker: string };
  checkout: CheckoutRun;
  controller: Controller;
}

/** Carries a warm-up out, and stores what came of it. */
@Injectable()
export class WarmUpRunner {
  constructor(
    private readonly fleet: FleetService,
    private readonly warmUps: WarmUpsRepository,
    private readonly versions: JobVersionsService,
    private readonly jobStats: JobStatsService,
    private readonly events: EventCenter,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  /** A warm-up that an earlier leader began keeps its name and marker. */
  prepare(term: Term, stored: WarmUp, controller: Controller, name: string): WarmUpRun {
    const job = stored.job ?? name;
    const marker = stored.marker ?? `${warmUpMarkerPrefix(this.installation.id)}${randomBytes(8).toString('hex')}`;
    const checkout = new CheckoutRun(term, this.fleet.client(controller), job, warmUpName(job, stored.jobId), marker);
    return { warmUp: { ...stored, job, marker }, checkout, controller };
  }

  async run(term: Term, run: WarmUpRun, job: Job): Promise<void> {
    const { id, status, marker, job: name } = run.warmUp;
    let triggered = status === 'running';
    try {
      if (!triggered) {
        const changes = { status: 'running', reason: null, job: name, marker, changedAt: this.clock.now() } as const;
        if (!(await term.transaction((tx) => this.warmUps.update(tx, id, changes)))) return;
        const obstacle = await this.begin(run, job);
        if (obstacle) return await this.end(term, run, { status: 'skipped', reason: obstacle });
        triggered = true;
      }
      await this.follow(term, run);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      // An execution that may exist is followed again when the controller answers.
      if (error.kind !== 'status' && (triggered || !error.hadNoEffect)) return;
      await this.end(term, run, { status: 'failed', reason: `the controller gave ${error.message}` });
    }
  }

  private async begin(
    { checkout, controller }: WarmUpRun,
    { id: jobId, tenant, name, versionId }: Job,
  ): Promise<string | null> {
    // A new controller may not have been surveyed yet.
    const { inventory } = controller.inventory
      ? controller
      : await readDiskAndInventory(this.fleet.client(controller), this.clock.now());
    const workspaceDir = inventory?.workspaceDir;
    const made = await jobXmlThreads.run(
      tenant,
      'warmUpXml',
      await this.versions.configXml(versionId),
      name,
      workspaceDir,
    );
    if ('lacks' in made) return `the job ${made.lacks}`;
    return checkout.begin(tenant, {
      configXml: made.xml,
      stamp: { installationId: this.installation.id, jobId, versionId, name: checkout.name },
      triggerToken: this.secrets.sign(`warm-up token of job ${jobId}`),
      declare: {},
      mayRerun: false,
    });
  }

  private async follow(term: Term, run: WarmUpRun): Promise<void> {
    const { jobId, job, controllerId, yields } = run.warmUp;
    const execution = await run.checkout.follow();
    if (execution?.result === 'SUCCESS') {
      await term.transaction((tx) =>
        this.jobStats.addWorkspace(tx, { jobId, job, controllerId, workspace: 1 }, execution),
      );
      await this.end(term, run, { status: 'done', reason: null });
      this.events.emit('workspace.changed', { jobId });
    } else if (execution && !run.checkout.yielded) {
      const reason = `the checkout ended as ${execution.result}; the log is that of ${execution.job} #${execution.number} on the controller`;
      await this.end(term, run, { status: 'failed', reason });
    } else {
      const status = yields + 1 < MAX_YIELDS ? 'waiting' : 'skipped';
      await this.end(term, run, { status, reason: 'it made way for builds', yields: yields + 1 });
    }
  }

  private async end(term: Term, { warmUp }: WarmUpRun, result: WarmUpResult): Promise<void> {
    const changes = { ...result, job: null, marker: null, changedAt: this.clock.now() };
    await term.transaction((tx) => this.warmUps.update(tx, warmUp.id, changes));
  }
}
