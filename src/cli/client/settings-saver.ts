import { Injectable } from '@nestjs/common';
import type { Plan } from '../../gateway/http/plan';
import { type Flags, RESET } from '../flags/flags';
import { type Kind, pathOf, SHAPES, titleOf } from '../shapes';
import { Output } from '../terminal/output';
import { planText } from '../terminal/plan-text';
import { ApiClient, type ApiRequest } from './api-client';
import { ApiError } from './api-error';

type Fields = Record<string, unknown>;

const MAX_TRIES = 5;

export interface SaveOptions {
  dryRun?: boolean;
  replace?: boolean;
}
export const SAVE_FLAGS: Flags = {
  '--replace': 'give settings that no flag names their defaults, in place of keeping them',
  '--dry-run': 'show what would change, and change nothing',
};

export const RESET_NOTE = 'A setting that no flag names stays. "default" sets a number, a duration or a choice back.';

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * Merges `given` into `old`, one level deep, so that `--label` keeps the tools and `--tool` replaces them all. A
 * function in `given` computes the new value from the old.
 */
function overlay(old: Fields, given: Fields, depth = 1): Fields {
  const named = Object.entries(given).filter(([, value]) => value !== undefined);
  const merged = named.map(([name, value]) => {
    if (value === RESET) return [name, undefined];
    const earlier = old[name];
    if (typeof value === 'function') return [name, value(earlier)];
    return [name, depth > 0 && isFields(value) ? overlay(isFields(earlier) ? earlier : {}, value, depth - 1) : value];
  });
  return { ...old, ...Object.fromEntries(merged) };
}

/**
 * Changes some settings of a resource and keeps the rest. A PUT replaces them all, and saving a new `config.xml` must
 * not turn `onLoss: never` back into `rerun`.
 */
@Injectable()
export class SettingsSaver {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {}

  /**
   * Saves `given` over the present settings, which are read again if someone changes them meanwhile. With `--dry-run` it
   * prints the difference, and returns nothing.
   */
  async save<Saved>(kind: Kind, name: string, given: Fields, flags: SaveOptions): Promise<Saved | undefined> {
    for (let tries = 1; ; tries++) {
      const { settings, etag } = flags.replace ? { settings: {} } : await this.read(kind, pathOf(kind, name));
      try {
        return await this.send<Saved>(kind, name, { body: overlay(settings, given), etag }, flags);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 412) || tries === MAX_TRIES) throw error;
      }
    }
  }

  /** Saves the body as it is, or with `--dry-run` prints the difference. */
  async send<Saved>(
    kind: Kind,
    name: string,
    request: ApiRequest,
    { dryRun }: SaveOptions,
  ): Promise<Saved | undefined> {
    const path = pathOf(kind, name);
    if (!dryRun) return this.api.put<Saved>(path, request);
    const plan = await this.api.post<Plan>(`${path}/plan`, { body: request.body });
    this.output.result(plan, planText(titleOf(kind, name), plan));
    return undefined;
  }

  private async read(kind: Kind, path: string): Promise<{ settings: Fields; etag?: string | null }> {
    const old = await this.api.get<Fields & { etag?: string | null }>(path).catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 404) return { etag: null };
      // An enrolment token may register a controller, but not read one.
      if (error instanceof ApiError && error.status === 403) return { etag: undefined };
      throw error;
    });
    // A job's `disabled` is left out, so that it follows a change of <disabled> in the config.xml.
    const kept = (field: string) => Object.hasOwn(SHAPES[kind], field) && !(kind === 'job' && field === 'disabled');
    // Capabilities that a controller reported must not be saved as stated by an operator. The API keeps its tenants if
    // they are left out.
    const all = 'stated' in old ? { ...old, capabilities: old['stated'], tenants: undefined } : old;
    return { settings: Object.fromEntries(Object.entries(all).filter(([field]) => kept(field))), etag: old.etag };
  }
}
