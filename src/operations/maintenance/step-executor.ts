import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import { counted, durationText } from '../../platform/text/words';
import { ControllerRemover } from './controller-remover';
import { DiskCleaner } from './disk-cleanup/disk-cleaner';
import { MaintenanceQueries } from './maintenance.queries';
import type { BusyPhase, StepUpdate } from './operation';
import type { OperationStep } from './operation-step.entity';
import type { Operation } from './operation.entity';
import { PluginInstaller } from './plugins/plugin-installer';

/** Why the controller can't be worked on now. Someone's quiet-down would not outlast a restart, so it is waited out. */
export function whyUnavailable({ state, problem, paused }: Controller): string | null {
  if (state !== 'up') return `it is ${state} (${problem})`;
  return paused && `it is ${paused}`;
}

/** Does the work of a step's present phase, as far as it can go now, and says what to store about the step. */
@Injectable()
export class StepExecutor {
  constructor(
    private readonly fleet: FleetService,
    private readonly remover: ControllerRemover,
    private readonly pluginInstaller: PluginInstaller,
    private readonly diskCleaner: DiskCleaner,
    private readonly queries: MaintenanceQueries,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  async advance(
    operation: Operation,
    step: OperationStep,
    report: (update: StepUpdate) => Promise<boolean>,
  ): Promise<StepUpdate> {
    const controller = await this.fleet.get(step.controllerId);
    if (!controller) return { phase: operation.kind === 'remove' ? 'done' : 'skipped', note: 'it has left the fleet' };
    const { spec } = operation;
    const work: Record<BusyPhase, () => Promise<StepUpdate>> = {
      draining: () => this.drain(operation, controller, step),
      installing: () => this.pluginInstaller.install(controller, spec, step.progress),
      restarting: () => this.restart(controller, step),
      verifying: () => this.pluginInstaller.verify(controller, spec, step.progress),
      cleaning: () => this.diskCleaner.clean(controller, spec.dryRun, step.progress.cleaned ?? [], report),
    };
    const update = await work[step.phase as BusyPhase]().catch((error: unknown): StepUpdate => {
      if (!(error instanceof JenkinsError)) throw error;
      const refused =
        error.fromJenkins && !error.starting && error.status >= 400 && error.status < 500 && error.status !== 401;
      const failedScript = error.kind === 'garbled' && step.phase === 'cleaning';
      return { note: `it gave ${error.message}`, ...((refused || failedScript) && { phase: 'failed' }) };
    });
    const limitMs = this.settings.env.JSCHED_RESTART_TIMEOUT_MS;
    if (update.phase || update.progress || step.phase === 'draining' || this.clock.msSince(step.since) < limitMs)
      return update;
    return {
      phase: 'failed',
      note: `it was still ${step.phase} after ${durationText(limitMs)}: ${update.note ?? step.note}`,
    };
  }

  private async drain(
    { kind, spec }: Operation,
    controller: Controller,
    { progress }: OperationStep,
  ): Promise<StepUpdate> {
    const { builds, transfers } = await this.queries.unfinishedWorkOn(controller.id);
    if (builds > 0) return { note: `it waits for ${counted(builds, 'build')}` };
    if (kind === 'remove') {
      if (transfers > 0 && controller.state !== 'down')
        return { note: `it waits for the artifacts of ${counted(transfers, 'build')} to be copied` };
      return this.remover.advance(controller, spec, progress);
    }
    if (whyUnavailable(controller)) return { note: whyUnavailable(controller) };
    // The last poll may be seconds old.
    const calls = this.fleet.client(controller).controller;
    const { running, offline } = await calls.observe();
    if (offline) return { note: `it is offline: ${offline}` };
    if (await calls.quietingDown()) return { note: 'it is in quiet-down' };
    // These executions are not our builds. A restart would wait for them too, but would break a Pipeline that can't resume.
    if (running.length > 0) return { note: `it waits for ${counted(running.length, 'execution')} of its own` };
    return { phase: kind === 'install' ? 'installing' : 'restarting' };
  }

  /** The restart is over when the health polls show the controller up with another session. */
  private async restart(controller: Controller, { progress }: OperationStep): Promise<StepUpdate> {
    const calls = this.fleet.client(controller).controller;
    if (progress.session === undefined) {
      // A restart that the health polls have yet to see would be taken for ours.
      const { session } = await calls.queue();
      return session === controller.session ? { progress: { session } } : { note: 'it has yet to come back' };
    }
    if (controller.state !== 'up') return { note: 'it has yet to come back' };
    if (controller.session !== progress.session) return { phase: 'verifying' };
    // The session is read last, so a quiet-down that has ended with a restart isn't taken for one that was called off.
    if ((await calls.quietingDown()) || (await calls.queue()).session !== progress.session)
      return { note: 'Jenkins is about to restart' };
    if (progress.asked) return { phase: 'failed', note: 'someone called the restart off on the controller' };
    try {
      await calls.restart();
    } catch (error) {
      if (!(error instanceof JenkinsError && error.fromJenkins && error.status === 500)) throw error;
      return { phase: 'failed', note: "Jenkins can't restart itself as it is run there; restart it from outside" };
    }
    return { progress: { asked: true, touched: true } };
  }
}
