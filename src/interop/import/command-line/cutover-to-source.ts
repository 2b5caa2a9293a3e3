import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import { Cutover, type CutoverPlan } from './cutover';
import type { JobActivity } from './handover';
import { filterJobs, normalizedNameKey } from './job-filter';
import { declaredLinksOf, describeCutLinks, type JobNamePair } from './job-links';
import { UnreadableJob } from './job-source';
import { mapConcurrently } from './map-concurrently';
import type { ListedImport } from './scheduler-client';

/** Undoes a cut-over: hands jobs back from the fleet to the source Jenkins. */
export class CutoverToSource extends Cutover {
  async plan(patterns: string[]): Promise<CutoverPlan> {
    const { source, flags } = this;
    const all = [...(await this.importsByName()).values()];
    const there = new Set((await source.items()).map(({ name }) => normalizedNameKey(name)));
    const plan: Omit<CutoverPlan, 'links'> = { going: [], left: [], objections: [] };
    const adopters = new Set<string>();
    for (const { name, stage, source: from, adoptedBy } of filterJobs(all, patterns, flags, 'that was imported')) {
      if (stage === 'imported') plan.left.push({ name, note: 'It is not cut over.', expected: true });
      else if (from !== source.address && !(flags.force && there.has(normalizedNameKey(name))))
        plan.left.push({
          name,
          note: `It was cut over from ${from}. If that is this Jenkins, add --force.`,
          expected: false,
        });
      else if (!there.has(normalizedNameKey(name)))
        plan.left.push({
          name,
          note: 'It is no longer at the source. "jsched export" gives its config.xml.',
          expected: false,
        });
      else {
        if (adoptedBy) adopters.add(adoptedBy);
        plan.going.push(name);
      }
    }
    // Giving an original back needs an operator's token and its controller, so both are checked before anything
    // changes.
    for (const name of adopters) await this.scheduler.checkController(name);
    const here = all.filter(({ stage }) => stage !== 'imported');
    const links = await this.readLinks(plan.going.length > 0 ? here : []);
    const going = new Set(plan.going);
    const staying = new Set(here.map(({ name }) => name).filter((name) => !going.has(name)));
    return { ...plan, links, objections: describeCutLinks(links, going, staying) };
  }

  activityOf(names: string[]): Promise<JobActivity[]> {
    return mapConcurrently(names, (name) => this.scheduler.getImport(name));
  }

  async disableOnOldSide(name: string): Promise<void> {
    await this.scheduler.enterStage(name, { stage: 'returning' });
  }

  async enableOnNewSide(name: string): Promise<void> {
    const { adoptedBy, nextBuildNumber, staysDisabled, edited, waiting } = await this.scheduler.getImport(name);
    if (adoptedBy) await this.scheduler.release(adoptedBy, name);
    if (readStamp((await this.stateAtSource(name)).description, name))
      throw new UnreadableJob("The job of this name at the source is a scheduler's copy, and not the original.");
    const manualStep = await this.source.ask(({ items }) => items.raiseNextBuildNumber(name, nextBuildNumber));
    if (!staysDisabled) await this.source.ask(({ jobs }) => jobs.enable(name));
    await this.scheduler.enterStage(name, { stage: 'imported' });
    const remarks = [
      manualStep,
      edited && 'It was edited here, and the source has it as it was before. "jsched export" gives the newer one.',
      waiting && 'A build of it still waits here, and does until it is cancelled or the job is enabled.',
    ].filter(Boolean);
    if (remarks.length > 0) this.remarks.set(name, remarks.join(' '));
    this.partlyDone ||= manualStep !== null;
  }

  /** The links that the jobs have in the scheduler now, by the jobs' names at the source. */
  private async readLinks(imports: ListedImport[]): Promise<JobNamePair[]> {
    const names = new Map(imports.map(({ job }) => [normalizedNameKey(job), job]));
    const atSource = new Map(imports.map(({ job, name }) => [job, name]));
    const links = await this.withProgress(
      'Looking for links',
      imports,
      async ({ job }) => declaredLinksOf(job, (await this.scheduler.getJob(job)).configXml, names).links,
    );
    return links.flat().map(([up, down]) => [atSource.get(up) ?? up, atSource.get(down) ?? down]);
  }
}
