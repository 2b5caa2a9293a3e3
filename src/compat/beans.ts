import { setImmediate as breathe } from 'node:timers/promises';
import { Problem } from '../gateway/problem';
import { ApiObject, type Filter, rangeOf } from '../jenkins/api-tree';

export const MOST_OBJECTS = 100_000;
const MOST_TEXT_MB = 64;
const AT_ONCE = 100;

type Plain = string | number | boolean | null | undefined;
/** What takes a query is a function, and is called only if it is asked for. Undefined is left out. */
export type Value = Plain | Bean | Slice | Value[] | (() => Value | Promise<Value>);

export class Bean extends ApiObject<Value> {}

/** A list of which only the range that is asked for is read. */
export class Slice {
  constructor(readonly read: (from: number, count: number) => Promise<Value[]>) {}
}

/** For several fields that need the same query. */
export function once<T>(read: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= read());
}

const tooLarge = (limit: string) =>
  new Problem(
    400,
    'limit',
    `The answer would be over the limit of ${limit}. Ask for less, as with tree=builds[number]{0,100}.`,
  );

/** Turns beans into one answer. Entries of a list go a hundred at a time, so that their queries can be joined. */
export class Rendering {
  private objects = 0;
  private text = 0;

  async of(value: Value, filter: Filter): Promise<unknown> {
    if (typeof value === 'function') return this.of(await value(), filter);
    if (value instanceof Bean) return this.ofBean(value, filter);
    if (value instanceof Slice || Array.isArray(value)) return this.ofList(value, filter);
    return this.counted(value);
  }

  private counted(value: Plain): Plain {
    if (typeof value === 'string' && (this.text += value.length) > MOST_TEXT_MB * 2 ** 20)
      throw tooLarge(`${MOST_TEXT_MB} MB`);
    return value;
  }

  private makeRoom(objects: number): void {
    if (this.objects + objects > MOST_OBJECTS) throw tooLarge(`${MOST_OBJECTS} objects`);
  }

  private async ofBean(bean: Bean, filter: Filter): Promise<unknown> {
    this.makeRoom(1);
    this.objects++;
    const json: Record<string, unknown> = { _class: bean.type };
    for (const { name, field, inner } of bean.shown(filter))
      json[name] =
        typeof field === 'function' || typeof field === 'object' ? await this.of(field, inner) : this.counted(field);
    return json;
  }

  private async ofList(list: Slice | Value[], filter: Filter): Promise<unknown[]> {
    const { from, to } = rangeOf(filter);
    if (to <= from) return [];
    const room = MOST_OBJECTS - this.objects + 1;
    const left = list instanceof Slice ? await list.read(from, Math.min(to - from, room)) : list.slice(from, to);
    this.makeRoom(left.length);
    const entries: unknown[] = [];
    // What an entry has read is let go with it.
    while (left.length > 0) {
      entries.push(...(await Promise.all(left.splice(0, AT_ONCE).map((entry) => this.of(entry, filter)))));
      if (left.length > 0) await breathe();
    }
    return entries;
  }
}
