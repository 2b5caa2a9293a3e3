import { jobNameKey } from '../../jenkins/job-name';
import { stampIn } from '../../jenkins/stamp';
import { route } from '../client/api';
import { CONTROLLER_SILENCE_MS } from '../client/connection';
import { Refusal } from '../client/refusal';
import { EXIT, Failure } from '../failure';
import { someOf } from '../terminal/text';
import { onConflictOf } from './conflicts';
import type { Busy } from './handover';
import { importJobs } from './import-jobs';
import { isImported } from './import-text';
import { filterJobs, keyOf } from './job-filter';
import { cutLinks, wiringOf } from './links';
import { withProgress } from './progress';
import { type Listed, Unreadable } from './source';
import { zoneOf } from './source-zone';
import { Switch, type SwitchPlan } from './switch';

/** From the source to the fleet. */
export class SwitchIn extends Switch {
  /** Those that were cut over before, and are only to be adopted now. */
  private readonly moved = new Set<string>();
  /** Disabling one disables its configurations, so those of a running build that have yet to start are aborted. */
  private readonly matrices = new Set<string>();

  async plan(patterns: string[]): Promise<SwitchPlan> {
    const { api, source, flags } = this;
    if (flags.adopt) await this.checkController(flags.adopt);
    const all = (await source.items()).filter(({ isFolder }) => !isFolder);
    const chosen = filterJobs(all, patterns, flags, `at ${source.address}`);
    const imported = await this.imported();
    const options = {
      dryRun: flags.dryRun === true,
      onConflict: onConflictOf(flags),
      timeZone: await zoneOf(source, flags),
    };
    const zoneless: string[] = [];
    const plan: Omit<SwitchPlan, 'links'> = { going: [], left: [], objections: [] };

    for (const outcome of await importJobs(api, source, chosen, options)) {
      const { name } = outcome;
      const { stage, adoptedBy } = imported.get(keyOf(name)) ?? {};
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
        `The timers of ${someOf(zoneless)} go by the time zone of ${source.address}, which could not be learnt.\n` +
          'Nothing was switched. Give it, as in --time-zone Asia/Shanghai: it is user.timezone in its System Information.',
        EXIT.conflict,
      );
    }

    const going = new Set(plan.going.filter((name) => !this.moved.has(name)));
    const { links, enabled } = await this.readLinks(going.size > 0 ? all : []);
    const staying = new Set(enabled.filter((name) => !going.has(name)));
    return { ...plan, links, objections: [...plan.objections, ...cutLinks(links, going, staying)] };
  }

  async look(names: string[]): Promise<Busy[]> {
    const { waiting, running } = await this.source.ask(({ items }) => items.activity());
    return names.map(jobNameKey).map((key) => ({
      waiting: waiting.has(key),
      running: running.has(key),
      needsOpen: running.has(key) && this.matrices.has(key),
    }));
  }

  async close(name: string): Promise<void> {
    const { disabled, description } = await this.standing(name);
    if (this.moved.has(name)) return;
    await this.enter(name, { stage: 'leaving', disabled });
    // An adopted job is our copy, which must stay enabled.
    if (!disabled && !stampIn(description, name)) await this.source.ask(({ jobs }) => jobs.disable(name));
  }

  async open(name: string): Promise<void> {
    const { nextBuildNumber } = await this.standing(name);
    if (this.flags.adopt) await this.adopt(name, this.flags.adopt);
    await this.enter(name, { stage: 'moved', nextBuildNumber });
  }

  /** A job that can't be adopted is cut over all the same, or it would build on neither side. */
  private async adopt(job: string, controller: string): Promise<void> {
    const call = { body: { job }, retryFor: this.flags.retryFor, silenceMs: CONTROLLER_SILENCE_MS };
    await this.api.post(route`/controllers/${controller}/adopt`, call).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.remarks.set(job, error.message);
      this.fellShort = true;
    });
  }

  /** Either end may declare a link, so every job of the source is read. */
  private async readLinks(all: Listed[]) {
    const originals = all.filter(({ name, description }) => !stampIn(description, name));
    const names = new Map(all.map(({ name }) => [keyOf(name), name]));
    const read = await withProgress('Looking for links', originals, async ({ name }) => {
      const xml = await this.source.config(name).catch((error: unknown) => {
        if (error instanceof Unreadable) return '<unreadable/>';
        throw error;
      });
      return { name, ...wiringOf(name, xml, names) };
    });
    return {
      links: read.flatMap(({ links }) => links),
      enabled: read.filter((it) => !it.disabled).map(({ name }) => name),
    };
  }
}
