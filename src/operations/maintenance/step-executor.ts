import { Injectable } from '@nestjs/common';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Settings } from '../../platform/config/settings';
import { counted, durationText } from '../../platform/text/words';
import { DiskCleaner } from './disk-cleanup/disk-cleaner';
import { ControllerRemover } from './controller-remover';
import { PluginInstaller } from './plugins/plugin-installer';
import type { StepUpdate, BusyPhase, Operation, OperationStep } from './operation';

/** Why the controller can't be worked on now. Someone's quiet-down would not outlast a restart, so it is waited out. */
export function whyUnavailable({ state, problem, paused }: Controller): string | null {
  if (state !== 'up') return `it is ${state} (${problem})`;
  return paused && `it is ${paused}`;
}

/** Takes a busy step as far as it can go now. */
@Injectable()
export class StepExecutor {
  constructor(
    private readonly fleet: FleetService,
    private readonly remover: ControllerRemover,
    private readonly pluginInstaller: PluginInstaller,
    private readonly diskCleaner: DiskCleaner,
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  async advance(
    operation: Operation,
    step: OperationStep,
    report: (advance: StepUpdate) => Promise<boolean>,
  ): Promise<StepUpdate> {
    const controller = await this.fleet.get(step.controllerId);
    if (!controller) return { phase: operation.kind === 'remove' ? 'done' : 'skipped', note: 'it has left the fleet' };
    const { task } = operation;
    const work: Record<BusyPhase, () => Promise<StepUpdate>> = {
      draining: () => this.drain(operation, controller, step),
      installing: () => this.pluginInstaller.install(controller, task, step.progress),
      restarting: () => this.restart(controller, step),
      verifying: () => this.pluginInstaller.verify(controller, task, step.progress),
      cleaning: () => this.diskCleaner.clean(controller, task.dryRun, step.progress.cleaned ?? [], report),
    };
    const advance = await work[step.phase as BusyPhase]().catch((error: unknown): StepUpdate => {
      if (!(error instanceof JenkinsError)) throw error;
      const refused =
        error.fromJenkins && !error.starting && error.status >= 400 && error.status < 500 && error.status !== 401;
      const failedScript = error.kind === 'garbled' && step.phase === 'cleaning';
      return { note: `it gave ${error.message}`, ...((refused || failedScript) && { phase: 'failed' }) };
    });
    const limitMs = this.settings.env.JSCHED_RESTART_TIMEOUT_MS;
    if (advance.phase || advance.progress || step.phase === 'draining' || this.clock.msSince(step.since) < limitMs)
      return advance;
    return {
      phase: 'failed',
      note: `it was still ${step.phase} after ${durationText(limitMs)}: ${advance.note ?? step.note}`,
    };
  }

  private async drain(
    { kind, task }: Operation,
    controller: Controller,
    { progress }: OperationStep,
  ): Promise<StepUpdate> {
    const [open] = await this.database.rows<{ builds: number; copies: number }>(
      `SELECT (SELECT COUNT(*) FROM attempts WHERE openOn = ?) AS builds,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = ? AND status = 'pending') AS copies`,
      [controller.id, controller.id],
    );
    if (Number(open?.builds) > 0) return { note: `it waits for ${counted(Number(open?.builds), 'build')}` };
    if (kind === 'remove') {
      if (Number(open?.copies) > 0 && controller.state !== 'down')
        return { note: `it waits for the artifacts of ${counted(Number(open?.copies), 'build')} to be copied` };
      return this.remover.advance(controller, task, progress);
    }
    if (whyUnavailable(controller)) return { note: whyUnavailable(controller) };
    // The last poll may be seconds old.
    const calls = this.fleet.client(controller).controller;
    const { running, offline } = await calls.observe();
    if (offline) return { note: `it is offline: ${offline}` };
    if (await calls.quietingDown()) return { note: 'it is in quiet-down' };
    // A restart would wait for these too, but break a Pipeline that can't resume.
    if (running.length > 0) return { note: `it waits for ${counted(running.length, 'execution')} of its own` };
    return { phase: kind === 'install' ? 'installing' : 'restarting' };
  }

  /** It is back when the monitor has taken it back under another session. */
  private async restart(controller: Controller, { progress }: OperationStep): Promise<StepUpdate> {
    const calls = this.fleet.client(controller).controller;
    if (progress.session === undefined) {
      // A restart that the monitor has yet to see would be taken for ours.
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
