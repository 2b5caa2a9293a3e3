import { HOOK_PARTS, type PartReports } from '../../../jenkins/client/hook-parts';
import { textOf } from '../config/xml';
import type { SimulatorSettings } from '../options';
import type { Item } from './item';
import type { QueueItem } from './queue';

const INSTALLED = '';

/** Plays `groovy/hook/loader.groovy` and the parts that guard the queue, in one Jenkins process. */
export class HookParts {
  /** The names of each hook's parts, by the id of the installation that loaded it. */
  private readonly hooks = new Map<string, string[]>();

  constructor(private readonly settings: SimulatorSettings) {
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

  keepsUnsaved({ causes }: QueueItem): boolean {
    const notes = causes.flatMap((cause) => (cause.kind === 'remote' && cause.note) || []);
    return notes.some((note) => this.runsFor('queue-file', /^jsched-(?:warm-up-)?(\w+)-/.exec(note)?.[1]));
  }

  refusesTimerOf({ config, fullName }: Item): boolean {
    const description = textOf(config, 'description') ?? '';
    const [, id, name] = /\[Managed by Jenkins Scheduler (\w+), [^\]]*? Its name: ([^\]]+)\]/.exec(description) ?? [];
    return name?.toLowerCase() === fullName.toLowerCase() && this.runsFor('timers', id);
  }

  private runsFor(part: string, installationId?: string): boolean {
    if (!installationId || this.report()[part] !== null) return false;
    return this.hooks.has(installationId) || this.hooks.has(INSTALLED);
  }
}
