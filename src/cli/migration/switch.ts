import type { MoveDto, MovePage, StageBody } from '../../migration/migration.dto';
import { type Api, route } from '../client/api';
import { CONTROLLER_SILENCE_MS } from '../client/connection';
import { Refusal } from '../client/refusal';
import type { Patience } from '../commands/patience';
import { EXIT } from '../failure';
import type { Conflicting } from './conflicts';
import type { Busy, Sides } from './handover';
import { type Filtering, keyOf } from './job-filter';
import type { JobLink } from './links';
import type { LiveSource } from './live-source';
import { type Sourcing, Unreadable } from './source';

export interface Switching extends Sourcing, Filtering, Conflicting, Patience {
  all?: boolean;
  undo?: boolean;
  adopt?: string;
  force?: boolean;
  dropQueued?: boolean;
  dryRun?: boolean;
}

export type Imported = MovePage['items'][number];

export interface SwitchPlan {
  going: string[];
  links: JobLink[];
  /** The chosen jobs that don't go, and whether that is as wanted. */
  left: { name: string; note: string; fine: boolean }[];
  /** Each stops the whole switch, unless it is forced. */
  objections: string[];
}

/** One direction of a cut-over. */
export abstract class Switch implements Sides {
  /** What a person should know of a job that went, by its name. */
  readonly remarks = new Map<string, string>();
  /** A job went, but not all was done that was asked for. */
  fellShort = false;

  constructor(
    protected readonly api: Api,
    protected readonly source: LiveSource,
    protected readonly flags: Switching,
  ) {}

  abstract plan(patterns: string[]): Promise<SwitchPlan>;
  abstract look(names: string[]): Promise<Busy[]>;
  abstract close(name: string): Promise<void>;
  abstract open(name: string): Promise<void>;

  excuse(error: unknown): string {
    const aboutOneJob: number[] = [EXIT.invalid, EXIT.conflict, EXIT.notFound];
    if (error instanceof Unreadable || (error instanceof Refusal && aboutOneJob.includes(error.exitCode)))
      return error.message;
    throw error;
  }

  /** By `keyOf` their names at the source. */
  protected async imported(): Promise<Map<string, Imported>> {
    const { items } = await this.api.list<MovePage>('/imports', {}, Infinity, this.flags.retryFor);
    return new Map(items.map((move) => [keyOf(move.name), move]));
  }

  /** Fails unless the controller answers, and the token is an operator's. */
  protected async checkController(name: string): Promise<void> {
    await this.api.get(route`/controllers/${name}/copies`, { silenceMs: CONTROLLER_SILENCE_MS });
  }

  protected enter(name: string, body: Partial<StageBody>): Promise<MoveDto> {
    return this.api.post<MoveDto>(route`/imports/${name}/stage`, { body, retryFor: this.flags.retryFor });
  }

  protected async standing(name: string) {
    const standing = await this.source.ask(({ items }) => items.standing(name));
    if (!standing) throw new Unreadable('It is no longer at the source.');
    return standing;
  }
}
