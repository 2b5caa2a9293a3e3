import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { JobStatsService } from '../../builds/job-stats/job-stats.service';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { warmUpMarkerPrefix } from '../../jenkins/syntax/marker';
import { warmUpName } from '../../jenkins/job-xml/copy/checkout-jobs';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import type { Job } from '../../jobs/job.entity';
import { Clock } from '../../platform/database/clock';
import { Installation } from '../../platform/database/installation';
import { Secrets } from '../../platform/crypto/secrets';
import type { Term } from '../../platform/leadership/term';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { CheckoutRun } from './checkout-run';
import type { WarmUp } from './warm-up';

const MOST_YIELDS = 5;

type Outcome = Pick<WarmUp, 'status' | 'reason'> & Partial<Pick<WarmUp, 'yields'>>;

export interface WarmUpRun {
  warmUp: WarmUp & { job: string; marker: string };
  fetch: CheckoutRun;
}

/** Carries a warm-up out, and stores what came of it. */
@Injectable()
export class WarmUpRunner {
  constructor(
    private readonly fleet: FleetService,
    private readonly versions: JobVersionsService,
    private readonly records: JobStatsService,
    private readonly events: EventCenter,
    private readonly installation: Installation,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  /** One that an earlier leader began keeps its name and marker. */
  prepare(term: Term, stored: WarmUp, controller: Controller, name: string): WarmUpRun {
    const job = stored.job ?? name;
    const marker = stored.marker ?? `${warmUpMarkerPrefix(this.installation.id)}${randomBytes(8).toString('hex')}`;
    const fetch = new CheckoutRun(term, this.fleet.client(controller), job, warmUpName(job, stored.jobId), marker);
    return { warmUp: { ...stored, job, marker }, fetch };
  }

  async run(term: Term, run: WarmUpRun, job: Job): Promise<void> {
    const { id, status, marker, job: name } = run.warmUp;
    let triggered = status === 'running';
    try {
      if (!triggered) {
        const changes = { status: 'running', reason: null, job: name, marker, changedAt: this.clock.now() };
        if (!(await term.transaction((tx) => tx.update('warm_ups', changes, 'id = ?', [id])))) return;
        const objection = await this.begin(run, job);
        if (objection) return await this.end(term, run, { status: 'skipped', reason: objection });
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

  private async begin({ fetch }: WarmUpRun, { id: jobId, tenant, name, versionId }: Job): Promise<string | null> {
    const made = await jobXmlThreads.run(tenant, 'warmUpXml', await this.versions.configXml(versionId), name);
    if ('lacks' in made) return `the job ${made.lacks}`;
    return fetch.begin(tenant, {
      configXml: made.xml,
      stamp: { installationId: this.installation.id, jobId, versionId, name: fetch.name },
      triggerToken: this.secrets.sign(`warm-up token of job ${jobId}`),
      declare: {},
      mayRerun: false,
    });
  }

  private async follow(term: Term, run: WarmUpRun): Promise<void> {
    const { jobId, job, controllerId, yields } = run.warmUp;
    const execution = await run.fetch.follow();
    if (execution?.result === 'SUCCESS') {
      await term.transaction((tx) =>
        this.records.addWorkspace(tx, { jobId, job, controllerId, workspace: 1 }, execution),
      );
      await this.end(term, run, { status: 'done', reason: null });
      this.events.emit('workspace.changed', { jobId });
    } else if (execution && !run.fetch.yielded) {
      const reason = `the checkout ended as ${execution.result}; the log is that of ${execution.job} #${execution.number} on the controller`;
      await this.end(term, run, { status: 'failed', reason });
    } else {
      const status = yields + 1 < MOST_YIELDS ? 'waiting' : 'skipped';
      await this.end(term, run, { status, reason: 'it made way for builds', yields: yields + 1 });
    }
  }

  private async end(term: Term, { warmUp }: WarmUpRun, outcome: Outcome): Promise<void> {
    const changes = { ...outcome, job: null, marker: null, changedAt: this.clock.now() };
    await term.transaction((tx) => tx.update('warm_ups', changes, 'id = ?', [warmUp.id]));
  }
}
