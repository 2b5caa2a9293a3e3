import { HOOK_PARTS, type PartReports } from '../../../jenkins/client/hook-parts';
import { markerIn } from '../../../jenkins/syntax/marker';
import { textOf } from '../config/xml';
import type { SimulatorSettings } from '../options';
import type { Item } from './item';
import type { ItemTree } from './item-tree';
import type { RunName } from './questions';
import type { QueueItem } from './queue';
import type { Run, RunRecord } from './run';

const INSTALLED = '';

/** A run's record, or a queue item. */
type Marked = Pick<RunRecord, 'causes' | 'parameters'>;

const installationIn = (marker: string) => /^jsched-(?:warm-up-)?(\w+)-/.exec(marker)?.[1];

/** Plays `groovy/hook/loader.groovy` and the parts that guard the queue, in one Jenkins process. */
export class HookParts {
  /** The names of each hook's parts, by the id of the installation that loaded it. */
  private readonly hooks = new Map<string, string[]>();

  constructor(
    private readonly settings: SimulatorSettings,
    private readonly items: ItemTree,
  ) {
    if (settings.hook)
      this.load(
        INSTALLED,
        HOOK_PARTS.map(({ name }) => name),
      );
  }

  load(installationId: string, names: string[]): PartReports {
    this.hooks.set(installationId, names);
    return this.report();
  }

  unload(installationId: string): PartReports {
    this.hooks.delete(installationId);
    return this.report();
  }

  report(): PartReports {
    const names = [...this.hooks.values()].flat();
    return Object.fromEntries(names.map((name) => [name, this.settings.failingHookParts?.[name] ?? null]));
  }

  runs(part: string): boolean {
    return this.report()[part] === null;
  }

  /** Whether the part runs, and the work is that of a scheduler which the hook serves. */
  serves(part: string, work: Marked): boolean {
    return this.runs(part) && this.markerOf(work) !== undefined;
  }

  /** Nothing for work that is not ours. */
  markerOf({ causes, parameters }: Marked): string | undefined {
    const notes = causes.flatMap((cause) => (cause.kind === 'remote' && cause.note ? { note: cause.note } : []));
    const marker = markerIn([{ causes: notes, parameters }]);
    return marker && this.servesInstallation(installationIn(marker)) ? marker : undefined;
  }

  /** Our copy of a job, if the caller may configure it. */
  job(fullName: string): Item | undefined {
    const job = this.items.named(fullName);
    return job && this.isCopy(job) && !this.settings.deny.includes('Job/Configure') ? job : undefined;
  }

  run({ job, number, marker }: RunName): Run | undefined {
    return this.job(job)?.runs.find((run) => run.number === number && this.markerOf(run.record) === marker);
  }

  keepsUnsaved({ causes }: QueueItem): boolean {
    const notes = causes.flatMap((cause) => (cause.kind === 'remote' && cause.note) || []);
    return this.runs('queue-file') && notes.some((note) => this.servesInstallation(installationIn(note)));
  }

  refusesTimerOf(job: Item): boolean {
    return this.runs('timers') && this.isCopy(job);
  }

  private isCopy({ config, fullName }: Item): boolean {
    const description = textOf(config, 'description') ?? '';
    const [, id, name] = /\[Managed by Jenkins Scheduler (\w+), [^\]]*? Its name: ([^\]]+)\]/.exec(description) ?? [];
    return name?.toLowerCase() === fullName.toLowerCase() && this.servesInstallation(id);
  }

  private servesInstallation(id?: string): boolean {
    return id !== undefined && (this.hooks.has(id) || this.hooks.has(INSTALLED));
  }
}
