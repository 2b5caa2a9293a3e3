import { setImmediate as breathe } from 'node:timers/promises';
import { Problem } from '../../../gateway/http/problem';
import { type ApiFilter, ApiObject, rangeOf } from '../../../jenkins/syntax/api-tree';
import { MB } from '../../../platform/util/sizes';

export const MAX_OBJECTS = 100_000;
const MOST_TEXT_MB = 64;
const AT_ONCE = 100;
/** About what an object takes besides its text. */
const OBJECT_BYTES = 200;

type Plain = string | number | boolean | null | undefined;
/** What takes a query is a function, and is called only if it is asked for. Undefined is left out. */
export type BeanValue = Plain | Bean | LazyList | BeanValue[] | (() => BeanValue | Promise<BeanValue>);

export class Bean extends ApiObject<BeanValue> {}

/** A list of which only the range that is asked for is read. */
export class LazyList {
  constructor(readonly read: (from: number, count: number) => Promise<BeanValue[]>) {}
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
export class BeanRenderer {
  private objects = 0;
  private text = 0;
  /** Entries of lists that have been read. They count at once, or each of many lists could read up to the limit. */
  private entries = 0;
  private longRead: Promise<BeanValue[]> = Promise.resolve([]);

  /** `makeRoom` is told about how many bytes the answer has so far, and may make it wait. */
  constructor(private readonly makeRoom: (bytes: number) => Promise<unknown> | undefined = () => undefined) {}

  async render(value: BeanValue, filter: ApiFilter): Promise<unknown> {
    if (typeof value === 'function') return this.render(await value(), filter);
    if (value instanceof Bean) return this.ofBean(value, filter);
    if (value instanceof LazyList || Array.isArray(value)) return this.ofList(value, filter);
    return this.counted(value);
  }

  private counted(value: Plain): Plain {
    if (typeof value === 'string' && (this.text += value.length) > MOST_TEXT_MB * MB)
      throw tooLarge(`${MOST_TEXT_MB} MB`);
    return value;
  }

  private checkRoom(): void {
    if (Math.max(this.objects, this.entries) > MAX_OBJECTS) throw tooLarge(`${MAX_OBJECTS} objects`);
  }

  private async ofBean(bean: Bean, filter: ApiFilter): Promise<unknown> {
    this.objects++;
    this.checkRoom();
    const json: Record<string, unknown> = { _class: bean.type };
    for (const { name, field, inner } of bean.selectFields(filter))
      json[name] =
        typeof field === 'function' || typeof field === 'object'
          ? await this.render(field, inner)
          : this.counted(field);
    return json;
  }

  private async ofList(list: LazyList | BeanValue[], filter: ApiFilter): Promise<unknown[]> {
    const { from, to } = rangeOf(filter);
    if (to <= from) return [];
    const left = list instanceof LazyList ? await this.read(list, from, to - from) : list.slice(from, to);
    const entries: unknown[] = [];
    // What an entry has read is let go with it.
    while (left.length > 0) {
      await this.makeRoom(this.text + Math.max(this.objects, this.entries) * OBJECT_BYTES);
      entries.push(...(await Promise.all(left.splice(0, AT_ONCE).map((entry) => this.render(entry, filter)))));
      if (left.length > 0) await breathe();
    }
    return entries;
  }

  /** Long reads take turns, so that each knows what room the others have left. */
  private read(list: LazyList, from: number, count: number): Promise<BeanValue[]> {
    const read = async () => {
      this.checkRoom();
      const found = await list.read(from, Math.min(count, MAX_OBJECTS - this.entries + 1));
      this.entries += found.length;
      this.checkRoom();
      return found;
    };
    return count <= AT_ONCE ? read() : (this.longRead = this.longRead.then(read));
  }
}
