import { setImmediate as breathe } from 'node:timers/promises';
import { Problem } from '../gateway/http/problem';
import { ApiObject, type Filter, rangeOf } from '../jenkins/api-tree';
import { MB } from '../platform/util/sizes';

export const MOST_OBJECTS = 100_000;
const MOST_TEXT_MB = 64;
const AT_ONCE = 100;
/** About what an object takes besides its text. */
const OBJECT_BYTES = 200;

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
  /** Entries of lists that have been read. They count at once, or each of many lists could read up to the limit. */
  private entries = 0;
  private longRead: Promise<Value[]> = Promise.resolve([]);

  /** `makeRoom` is told about how many bytes the answer has so far, and may make it wait. */
  constructor(private readonly makeRoom: (bytes: number) => Promise<unknown> | undefined = () => undefined) {}

  async of(value: Value, filter: Filter): Promise<unknown> {
    if (typeof value === 'function') return this.of(await value(), filter);
    if (value instanceof Bean) return this.ofBean(value, filter);
    if (value instanceof Slice || Array.isArray(value)) return this.ofList(value, filter);
    return this.counted(value);
  }

  private counted(value: Plain): Plain {
    if (typeof value === 'string' && (this.text += value.length) > MOST_TEXT_MB * MB)
      throw tooLarge(`${MOST_TEXT_MB} MB`);
    return value;
  }

  private checkRoom(): void {
    if (Math.max(this.objects, this.entries) > MOST_OBJECTS) throw tooLarge(`${MOST_OBJECTS} objects`);
  }

  private async ofBean(bean: Bean, filter: Filter): Promise<unknown> {
    this.objects++;
    this.checkRoom();
    const json: Record<string, unknown> = { _class: bean.type };
    for (const { name, field, inner } of bean.shown(filter))
      json[name] =
        typeof field === 'function' || typeof field === 'object' ? await this.of(field, inner) : this.counted(field);
    return json;
  }

  private async ofList(list: Slice | Value[], filter: Filter): Promise<unknown[]> {
    const { from, to } = rangeOf(filter);
    if (to <= from) return [];
    const left = list instanceof Slice ? await this.read(list, from, to - from) : list.slice(from, to);
    const entries: unknown[] = [];
    // What an entry has read is let go with it.
    while (left.length > 0) {
      await this.makeRoom(this.text + Math.max(this.objects, this.entries) * OBJECT_BYTES);
      entries.push(...(await Promise.all(left.splice(0, AT_ONCE).map((entry) => this.of(entry, filter)))));
      if (left.length > 0) await breathe();
    }
    return entries;
  }

  /** Long reads take turns, so that each knows what room the others have left. */
  private read(list: Slice, from: number, count: number): Promise<Value[]> {
    const read = async () => {
      this.checkRoom();
      const found = await list.read(from, Math.min(count, MOST_OBJECTS - this.entries + 1));
      this.entries += found.length;
      this.checkRoom();
      return found;
    };
    return count <= AT_ONCE ? read() : (this.longRead = this.longRead.then(read));
  }
}
