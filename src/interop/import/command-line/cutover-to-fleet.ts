import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { listed } from '../../../platform/text/words';
import { onConflictOf } from './conflict-flags';
import { Cutover, type CutoverPlan } from './cutover';
import type { JobActivity } from './handover';
import { importJobs } from './import-jobs';
import { isImported } from './import-outcome';
import { importResources } from './import-resources';
import { filterJobs, normalizedNameKey } from './job-filter';
import { declaredLinksOf, describeCutLinks } from './job-links';
import { type SourceItem, UnreadableJob } from './job-source';
import { readSourceBuilds } from './source-builds';
import { sourceTimeZone } from './source-time-zone';

/** Cuts jobs over from the source Jenkins to the fleet. */
export class CutoverToFleet extends Cutover {
  /** The jobs that were cut over before, and are only to be adopted now. */
  private readonly alreadyMoved = new Set<string>();
  /**
   * Disabling a matrix job disables its configurations, which aborts those of a running build that have yet to start.
   */
  private readonly matrixJobs = new Set<string>();

  async plan(patterns: string[]): Promise<CutoverPlan> {
    const { scheduler, withProgress, source, flags } = this;
    if (flags.adopt) await this.scheduler.checkController(flags.adopt);
    const all = (await source.items()).filter(({ isFolder }) => !isFolder);
    const chosen = filterJobs(all, patterns, flags, `at ${source.address}`);
    const imported = await this.importsByName();
    const options = {
      dryRun: flags.dryRun === true,
      onConflict: onConflictOf(flags),
      timeZone: await sourceTimeZone(source, flags),
    };
    const withoutTimeZone: string[] = [];
    const plan: Omit<CutoverPlan, 'links'> = { going: [], left: [], objections: [] };

    await importResources(scheduler, source, { ...options, onConflict: 'keep' });
    for (const outcome of await importJobs(scheduler, withProgress, source, chosen, options)) {
      const { name } = outcome;
      const { stage, adoptedBy } = imported.get(normalizedNameKey(name)) ?? {};
      if (stage === 'moved' && outcome.verdict !== 'refused') {
        if (!flags.adopt || (adoptedBy && outcome.verdict === 'skipped'))
          plan.left.push({ name, note: 'It was cut over before.', expected: true });
        else plan.going.push(name);
        this.alreadyMoved.add(name);
      } else if (isImported(outcome)) {
        plan.going.push(name);
        if (outcome.findings.some(({ code }) => code === 'time_zone')) withoutTimeZone.push(name);
        if (outcome.kind === 'matrix') this.matrixJobs.add(jobNameKey(name));
        const blocking = outcome.findings.filter(
          ({ level, code }) => level === 'blocks' && !(flags.adopt && code === 'needs_adoption'),
        );
        plan.objections.push(...blocking.map(({ message, cure }) => `${name}: ${message} ${cure}`));
        const attention = outcome.findings.filter(({ level }) => level === 'attention').map(({ code }) => code);
        if (attention.length > 0)
          this.remarks.set(name, `"jsched import" says what needs attention: ${attention.join(', ')}.`);
      } else if (adoptedBy && outcome.verdict === 'skipped') plan.going.push(name);
      else plan.left.push({ name, note: outcome.reason, expected: outcome.verdict === 'skipped' });
    }

    if (withoutTimeZone.length > 0) {
      throw new Failure(
        `The timers of ${listed(withoutTimeZone, 3)} go by the time zone of ${source.address}, which could not be learnt.\n` +
          'Nothing was switched. Give it, as in --time-zone Asia/Shanghai: it is user.timezone in its System Information.',
        EXIT.conflict,
      );
    }

    const going = new Set(plan.going.filter((name) => !this.alreadyMoved.has(name)));
    const { links, enabled } = await this.readLinks(going.size > 0 ? all : []);
    const staying = new Set(enabled.filter((name) => !going.has(name)));
    return { ...plan, links, objections: [...plan.objections, ...describeCutLinks(links, going, staying)] };
  }

  async activityOf(names: string[]): Promise<JobActivity[]> {
    const { waiting, running } = await this.source.ask(({ items }) => items.activity());
    return names.map(jobNameKey).map((key) => ({
      waiting: waiting.has(key),
      running: running.has(key),
      mustStayEnabled: running.has(key) && this.matrixJobs.has(key),
    }));
  }

  async disableOnOldSide(name: string): Promise<void> {
    const { disabled, description } = await this.stateAtSource(name);
    if (this.alreadyMoved.has(name)) return;
    await this.scheduler.enterStage(name, { stage: 'leaving', disabled });
    // An adopted job is our copy, which must stay enabled.
    if (!disabled && !readStamp(description, name)) await this.source.ask(({ jobs }) => jobs.disable(name));
  }

  async enableOnNewSide(name: string): Promise<void> {
    const { nextBuildNumber } = await this.stateAtSource(name);
    const builds = this.alreadyMoved.has(name) ? [] : await readSourceBuilds(this.source, name);
    if (this.flags.adopt) await this.adopt(name, this.flags.adopt);
    await this.scheduler.enterStage(name, { stage: 'moved', nextBuildNumber, builds });
  }

  /** A job that can't be adopted is cut over all the same, or it would build on neither side. */
  private async adopt(job: string, controller: string): Promise<void> {
    await this.scheduler.adopt(controller, job).catch((error: unknown) => {
      if (!this.scheduler.isRefusal(error)) throw error;
      this.remarks.set(job, error.message);
      this.partlyDone = true;
    });
  }

  /** Either end may declare a link, so every job of the source is read. */
  private async readLinks(all: SourceItem[]) {
    const originals = all.filter(({ name, description }) => !readStamp(description, name));
    const names = new Map(all.map(({ name }) => [normalizedNameKey(name), name]));
    const read = await this.withProgress('Looking for links', originals, async ({ name }) => {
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
