import { InvalidInput, overLimit } from '../../platform/text/invalid-input';

/* The `tree=` and `depth=` parameters of Jenkins' remote API, which select the fields of a response. */

export const MAX_TREE_DEPTH = 32;
const MAX_TREE_LENGTH = 20_000;

/** The fields that a `tree=` names, and the range of a list that it asks for. `to` is exclusive. */
export interface ApiTree {
  children: Map<string, ApiTree>;
  from: number;
  to: number;
}

/**
 * Selects fields: by a tree, or else by the least visibility that a field needs, which at the top is 1 minus `depth=`.
 */
export type ApiFilter = ApiTree | number;

const WHOLE = { from: 0, to: Infinity };
export const rangeOf = (filter: ApiFilter): Pick<ApiTree, 'from' | 'to'> =>
  typeof filter === 'number' ? WHOLE : filter;

export interface FieldVisibility {
  /** How many levels down a field is still shown without `tree`. `*` stands for the other fields; the default is 1. */
  visibility?: Record<string, number>;
  /** Fields that don't count as a level. */
  inline?: string[];
}

export const visibleTo = (level: number): FieldVisibility => ({ visibility: { '*': level } });

/** An object of Jenkins' remote API. */
export class ApiObject<Field> {
  constructor(
    readonly type: string | undefined,
    readonly fields: Record<string, Field> = {},
    readonly exposure: FieldVisibility = {},
  ) {}

  /** The fields that `filter` selects, each with the filter for its own fields. */
  selectFields(filter: ApiFilter): { name: string; field: Field; inner: ApiFilter }[] {
    return Object.entries(this.fields).flatMap(([name, field]) => {
      const inner = this.filterOf(name, filter);
      return inner === undefined ? [] : { name, field, inner };
    });
  }

  private filterOf(name: string, filter: ApiFilter): ApiFilter | undefined {
    if (typeof filter !== 'number') return filter.children.get(name) ?? filter.children.get('*');
    const { visibility = {}, inline = [] } = this.exposure;
    if ((visibility[name] ?? visibility['*'] ?? 1) < filter) return undefined;
    return inline.includes(name) ? filter : filter + 1;
  }
}

/** Reads `a,b[c,d]{m,n}`. A range is also `{m,}`, `{,n}` or `{i}`. */
export function parseTree(source: string): ApiTree {
  if (source.length > MAX_TREE_LENGTH) throw overLimit(MAX_TREE_LENGTH, 'characters');
  const tokens = (source.match(/\{[^{}]*\}|[[\],{}]|[^[\],{}]+/g) ?? []).map((it) => it.trim()).filter(Boolean);
  let at = 0;
  const take = (token: string) => tokens[at] === token && ++at > 0;
  const malformed = (wanted: string) =>
    new InvalidInput(
      `needs ${wanted} ${at < tokens.length ? `in place of "${tokens[at]?.slice(0, 50)}"` : 'at its end'}; write it as jobs[name,builds[number]{0,5}]`,
    );

  function names(depth: number): ApiTree['children'] {
    if (depth > MAX_TREE_DEPTH) throw new InvalidInput(`is nested deeper than the limit of ${MAX_TREE_DEPTH} levels`);
    const children: ApiTree['children'] = new Map();
    do {
      const name = tokens[at];
      if (!name || /^[[\],{}]/.test(name)) throw malformed('a name');
      at++;
      const nested = take('[');
      const inner = nested ? names(depth + 1) : new Map<string, ApiTree>();
      if (nested && !take(']')) throw malformed('"]"');
      children.set(name, { children: inner, ...(tokens[at]?.startsWith('{') ? range() : WHOLE) });
    } while (take(','));
    return children;
  }

  function range() {
    const [, from, comma, to] = /^\{(\d{0,10})(?:(,)(\d{0,10}))?\}$/.exec(tokens[at]?.replace(/\s/g, '') ?? '') ?? [];
    if (!from && !comma) throw malformed('a range');
    at++;
    return { from: Number(from), to: comma ? Number(to || Infinity) : Number(from) + 1 };
  }

  const children = names(1);
  if (at < tokens.length) throw malformed('","');
  return { children, ...WHOLE };
}
