import { Injectable } from '@nestjs/common';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import { listed } from '../../../platform/text/words';
import { InventoryReader } from '../inventory/inventory-reader';
import type { OperationSpec, StepProgress, StepUpdate, WantedPlugin } from '../operation';
import { PluginFilesService } from './plugin-files.service';
import { releaseText, stillWanted, tooNewFor } from './wanted-plugins';

const fail = (note: string): StepUpdate => ({ phase: 'failed', note });

/** Every request to install needs the same permission. So a 403 answers the first request, and nothing has changed. */
function untouchedIfForbidden(error: unknown): StepUpdate {
  if (!(error instanceof JenkinsError && error.fromJenkins && error.status === 403)) throw error;
  return { ...fail(`it gave ${error.message}`), progress: { touched: false } };
}

/** The phases `installing` and `verifying` of a step. Each is safe to repeat, which a new leader does. */
@Injectable()
export class PluginInstaller {
  constructor(
    private readonly fleet: FleetService,
    private readonly files: PluginFilesService,
    private readonly inventoryReader: InventoryReader,
  ) {}

  async install(controller: Controller, spec: OperationSpec, progress: StepProgress): Promise<StepUpdate> {
    const client = this.fleet.client(controller);
    const installed = await client.controller.plugins();
    if (!installed) return fail('its user lacks the Overall/Administer permission');
    const wanted = stillWanted(spec.plugins, installed);
    if (!progress.before) return this.prepare(controller, wanted, installed);
    if (!progress.asked) return this.send(controller, wanted).catch(untouchedIfForbidden);

    const { before } = progress;
    const { downloads, needsRestart } = await client.plugins.downloads();
    const { session } = await client.controller.queue();
    // A restart drops the downloads that were under way, and their ids begin again.
    if (session !== progress.session)
      return { progress: { session, asked: false, before: { ...before, downloadId: 0 } } };
    const own = downloads.filter(({ id }) => id > before.downloadId);
    const busy = own.filter(({ state }) => state === 'busy');
    if (busy.length > 0) return { note: `it is fetching ${listed(busy.map(({ name }) => name))}` };
    const failed = own.find(({ state }) => state === 'failed');
    if (failed) {
      const touched = needsRestart || own.some(({ state }) => state === 'done');
      return {
        ...fail(`${failed.name} could not be installed: ${failed.problem ?? 'Jenkins gives no reason'}`),
        progress: { touched },
      };
    }
    const unloaded = stillWanted(wanted, (await client.controller.plugins()) ?? {}).length > 0;
    return { phase: needsRestart || unloaded || spec.alwaysRestart ? 'restarting' : 'verifying' };
  }

  async verify(controller: Controller, spec: OperationSpec, { before }: StepProgress): Promise<StepUpdate> {
    const installed = (await this.inventoryReader.refresh(controller)).plugins ?? {};
    const missing = stillWanted(spec.plugins, installed).map(releaseText);
    if (missing.length > 0)
      return fail(`${listed(missing)} did not load; the controller's log says why, such as a plugin that it needs`);
    const lost = (before?.plugins ?? []).filter((name) => !Object.hasOwn(installed, name));
    if (lost.length > 0)
      return fail(`${listed(lost)} no longer load${lost.length > 1 ? '' : 's'}; the controller's log says why`);
    return { phase: 'done' };
  }

  /** Makes every check that can fail before the controller is changed. */
  private async prepare(
    controller: Controller,
    wanted: WantedPlugin[],
    installed: Record<string, string>,
  ): Promise<StepUpdate> {
    if (wanted.length === 0) return { phase: 'skipped', note: 'it has them already' };
    const objection = tooNewFor(controller, wanted);
    if (objection) return fail(`it ${objection}`);
    const calls = this.fleet.client(controller).plugins;
    const fetched = wanted.filter(({ file }) => !file);
    if (fetched.length > 0) await calls.refresh();
    for (const plugin of fetched) {
      const offered = await calls.offered(plugin.name);
      if (offered?.version !== plugin.version)
        return fail(
          `its update center offers ${offered ? `version ${offered.version}` : 'nothing'} for ${releaseText(plugin)}`,
        );
    }
    const { session } = await this.fleet.client(controller).controller.queue();
    const downloadId = Math.max(0, ...(await calls.downloads()).downloads.map(({ id }) => id));
    return {
      progress: { touched: true, session, before: { plugins: Object.keys(installed), downloadId } },
    };
  }

  private async send(controller: Controller, wanted: WantedPlugin[]): Promise<StepUpdate> {
    const calls = this.fleet.client(controller).plugins;
    const fetched = wanted.filter(({ file }) => !file);
    if (fetched.length > 0) await calls.install(fetched);
    for (const { name, file } of wanted) {
      if (!file) continue;
      const bytes = await this.files.read(file);
      if (!bytes) return fail(`the file of ${name} was deleted`);
      await calls.upload(name, bytes);
    }
    return { progress: { asked: true } };
  }
}
