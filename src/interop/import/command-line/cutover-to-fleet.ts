import { route } from '../../../cli/client/api-client';
import { ApiError } from '../../../cli/client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../../cli/client/connection';
import { onConflictOf } from '../../../cli/commands/import/import-flags';
import { isImported } from '../../../cli/commands/import/import-text';
import { withProgress } from '../../../cli/commands/import/progress-bar';
import { firstFew } from '../../../cli/terminal/text';
import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { Cutover, type CutoverPlan } from './cutover';
import type { JobActivity } from './handover';
import { importJobs } from './import-jobs';
import { filterJobs, normalizedNameKey } from './job-filter';
import { declaredLinksOf, describeCutLinks } from './job-links';
import { type SourceItem, UnreadableJob } from './job-source';
import { sourceTimeZone } from './source-time-zone';

/** From the source to the fleet. */
export class CutoverToFleet extends Cutover {
  /** Those that were cut over before, and are only to be adopted now. */
  private readonly moved = new Set<string>();
  /** Disabling one disables its configurations, so those of a running build that have yet to start are aborted. */
  private readonly matrices = new Set<string>();

  async plan(patterns: string[]): Promise<CutoverPlan> {
    const { api, source, flags } = this;
    if (flags.adopt) await this.checkController(flags.adopt);
    const all = (await source.items()).filter(({ isFolder }) => !isFolder);
    const chosen = filterJobs(all, patterns, flags, `at ${source.address}`);
    const imported = await this.imported();
    const options = {
      dryRun: flags.dryRun === true,
      onConflict: onConflictOf(flags),
      timeZone: await sourceTimeZone(source, flags),
    };
    const zoneless: string[] = [];
    const plan: Omit<CutoverPlan, 'links'> = { going: [], left: [], objections: [] };

    for (const outcome of await importJobs(api, source, chosen, options)) {
      const { name } = outcome;
      const { stage, adoptedBy } = imported.get(normalizedNameKey(name)) ?? {};
      if (stage === 'moved' && outcome.verdict !== 'refused') {
        if (!flags.adopt || (adoptedBy && outcome.verdict === 'skipped'))
          plan.left.push({ name, note: 'It was cut over before.', fine: true });
        else plan.going.push(name);
        this.moved.add(name);
      } else if (isImported(outcome)) {
        plan.going.push(name);
        if (outcome.findings.some(({ code }) => code === 'time_zone')) zoneless.push(name);
        if (outcome.kind === 'matrix') this.matrices.add(jobNameKey(name));
        const blocking = outcome.findings.filter(
          ({ level, code }) => level === 'blocks' && !(flags.adopt && code === 'needs_adoption'),
        );
        plan.objections.push(...blocking.map(({ message, cure }) => `${name}: ${message} ${cure}`));
        const open = outcome.findings.filter(({ level }) => level === 'attention').map(({ code }) => code);
        if (open.length > 0) this.remarks.set(name, `"jsched import" says what needs attention: ${open.join(', ')}.`);
      } else if (adoptedBy && outcome.verdict === 'skipped') plan.going.push(name);
      else plan.left.push({ name, note: outcome.reason, fine: outcome.verdict === 'skipped' });
    }

    if (zoneless.length > 0) {
      throw new Failure(
        `The timers of ${firstFew(zoneless)} go by the time zone of ${source.address}, which could not be learnt.\n` +
          'Nothing was switched. Give it, as in --time-zone Asia/Shanghai: it is user.timezone in its System Information.',
        EXIT.conflict,
      );
    }

    const going = new Set(plan.going.filter((name) => !this.moved.has(name)));
    const { links, enabled } = await this.readLinks(going.size > 0 ? all : []);
    const staying = new Set(enabled.filter((name) => !going.has(name)));
    return { ...plan, links, objections: [...plan.objections, ...describeCutLinks(links, going, staying)] };
  }

  async activityOf(names: string[]): Promise<JobActivity[]> {
    const { waiting, running } = await this.source.ask(({ items }) => items.activity());
    return names.map(jobNameKey).map((key) => ({
      waiting: waiting.has(key),
      running: running.has(key),
      mustStayEnabled: running.has(key) && this.matrices.has(key),
    }));
  }

  async disableOnOldSide(name: string): Promise<void> {
    const { disabled, description } = await this.standing(name);
    if (this.moved.has(name)) return;
    await this.enterStage(name, { stage: 'leaving', disabled });
    // An adopted job is our copy, which must stay enabled.
    if (!disabled && !readStamp(description, name)) await this.source.ask(({ jobs }) => jobs.disable(name));
  }

  async enableOnNewSide(name: string): Promise<void> {
    const { nextBuildNumber } = await this.standing(name);
    if (this.flags.adopt) await this.adopt(name, this.flags.adopt);
    await this.enterStage(name, { stage: 'moved', nextBuildNumber });
  }

  /** A job that can't be adopted is cut over all the same, or it would build on neither side. */
  private async adopt(job: string, controller: string): Promise<void> {
    const call = { body: { job }, retryFor: this.flags.retryFor, timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS };
    await this.api.post(route`/controllers/${controller}/adopt`, call).catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      this.remarks.set(job, error.message);
      this.partlyDone = true;
    });
  }

  /** Either end may declare a link, so every job of the source is read. */
  private async readLinks(all: SourceItem[]) {
    const originals = all.filter(({ name, description }) => !readStamp(description, name));
    const names = new Map(all.map(({ name }) => [normalizedNameKey(name), name]));
    const read = await withProgress('Looking for links', originals, async ({ name }) => {
      const xml = await this.source.config(name).catch((error: unknown) => {
        if (error instanceof UnreadableJob) return '<unreadable/>';
        throw error;
      });
      return { name, ...declaredLinksOf(name, xml, names) };
    });
    return {
      links: read.flatMap(({ links }) => links),
      enabled: read.filter((it) => !it.disabled).map(({ name }) => name),
    };
  }
}
