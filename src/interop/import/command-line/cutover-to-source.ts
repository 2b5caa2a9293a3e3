import { route } from '../../../cli/client/api-client';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../../cli/client/connection';
import { mapConcurrently, withProgress } from '../../../cli/commands/import/progress-bar';
import { readStamp } from '../../../jenkins/job-xml/copy/ownership-stamp';
import type { JobDto } from '../../../jobs/jobs.dto';
import type { MoveDto } from '../import.dto';
import { Cutover, type CutoverPlan, type ListedImport } from './cutover';
import type { JobActivity } from './handover';
import { filterJobs, normalizedNameKey } from './job-filter';
import { declaredLinksOf, describeCutLinks, type JobLink } from './job-links';
import { UnreadableJob } from './job-source';

/** From the fleet back to the source. */
export class CutoverToSource extends Cutover {
  async plan(patterns: string[]): Promise<CutoverPlan> {
    const { source, flags } = this;
    const all = [...(await this.imported()).values()];
    const there = new Set((await source.items()).map(({ name }) => normalizedNameKey(name)));
    const plan: Omit<CutoverPlan, 'links'> = { going: [], left: [], objections: [] };
    const adopters = new Set<string>();
    for (const { name, stage, source: from, adoptedBy } of filterJobs(all, patterns, flags, 'that was imported')) {
      if (stage === 'imported') plan.left.push({ name, note: 'It is not cut over.', fine: true });
      else if (from !== source.address && !(flags.force && there.has(normalizedNameKey(name))))
        plan.left.push({
          name,
          note: `It was cut over from ${from}. If that is this Jenkins, add --force.`,
          fine: false,
        });
      else if (!there.has(normalizedNameKey(name)))
        plan.left.push({
          name,
          note: 'It is no longer at the source. "jsched export" gives its config.xml.',
          fine: false,
        });
      else {
        if (adoptedBy) adopters.add(adoptedBy);
        plan.going.push(name);
      }
    }
    // It takes an operator and that controller to give an original back.
    for (const name of adopters) await this.checkController(name);
    const here = all.filter(({ stage }) => stage !== 'imported');
    const links = await this.readLinks(plan.going.length > 0 ? here : []);
    const going = new Set(plan.going);
    const staying = new Set(here.map(({ name }) => name).filter((name) => !going.has(name)));
    return { ...plan, links, objections: describeCutLinks(links, going, staying) };
  }

  activityOf(names: string[]): Promise<JobActivity[]> {
    return mapConcurrently(names, (name) => this.read(name));
  }

  async disableOnOldSide(name: string): Promise<void> {
    await this.enterStage(name, { stage: 'returning' });
  }

  async enableOnNewSide(name: string): Promise<void> {
    const { adoptedBy, nextBuildNumber, staysDisabled, edited, waiting } = await this.read(name);
    const call = { body: { job: name }, retryFor: this.flags.retryFor, timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS };
    if (adoptedBy) await this.api.post(route`/controllers/${adoptedBy}/release`, call);
    if (readStamp((await this.standing(name)).description, name))
      throw new UnreadableJob("The job of this name at the source is a scheduler's copy, and not the original.");
    const byHand = await this.source.ask(({ items }) => items.raiseNextBuildNumber(name, nextBuildNumber));
    if (!staysDisabled) await this.source.ask(({ jobs }) => jobs.enable(name));
    await this.enterStage(name, { stage: 'imported' });
    const remarks = [
      byHand,
      edited && 'It was edited here, and the source has it as it was before. "jsched export" gives the newer one.',
      waiting && 'A build of it still waits here, and does until it is cancelled or the job is enabled.',
    ].filter(Boolean);
    if (remarks.length > 0) this.remarks.set(name, remarks.join(' '));
    this.partlyDone ||= byHand !== null;
  }

  private read(name: string): Promise<MoveDto> {
    return this.api.get<MoveDto>(route`/imports/${name}`, { retryFor: this.flags.retryFor });
  }

  /** As the jobs stand here, by their names at the source. */
  private async readLinks(moves: ListedImport[]): Promise<JobLink[]> {
    const names = new Map(moves.map(({ job }) => [normalizedNameKey(job), job]));
    const atSource = new Map(moves.map(({ job, name }) => [job, name]));
    const links = await withProgress(
      'Looking for links',
      moves,
      async ({ job }) => declaredLinksOf(job, (await this.api.get<JobDto>(route`/jobs/${job}`)).configXml, names).links,
    );
    return links.flat().map(([up, down]) => [atSource.get(up) ?? up, atSource.get(down) ?? down]);
  }
}
