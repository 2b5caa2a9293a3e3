import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Problem } from '../../../gateway/http/problem';
import { type ApiFilter, ApiObject, rangeOf } from '../../../jenkins/syntax/api-tree';
import { MB } from '../../../platform/util/sizes';

export const MAX_OBJECTS = 100_000;
const MAX_TEXT_MB = 64;
const AT_ONCE = 100;
/** About what an object takes besides its text. */
const OBJECT_BYTES = 200;

type Plain = string | number | boolean | null | undefined;
/**
 * A value in an answer. One that needs a query is a function, which is called only if the client asks for it. Undefined
 * is left out.
 */
export type BeanValue = Plain | Bean | LazyList | BeanValue[] | (() => BeanValue | Promise<BeanValue>);

/** An object of Jenkins' remote API: its `_class`, its fields, and the depth from which each field shows. */
export class Bean extends ApiObject<BeanValue> {}

/** A list of which only the range that is asked for is read. */
export class LazyList {
  constructor(readonly read: (from: number, count: number) => Promise<BeanValue[]>) {}
}

/** Runs a query at most once, for several fields that need it. */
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

/**
 * Renders beans as one JSON answer. The entries of a list are rendered a hundred at a time, so that their queries can
 * be batched.
 */
export class BeanRenderer {
  private objects = 0;
  private text = 0;
  /**
   * The entries of lists that have been read. They count before they are rendered, or each of many lists could read up
   * to the limit.
   */
  private entries = 0;
  private longRead: Promise<BeanValue[]> = Promise.resolve([]);

  /** `waitIfLarge` is told roughly how many bytes the answer has so far, and may make the rendering wait. */
  constructor(private readonly waitIfLarge: (bytes: number) => Promise<unknown> | undefined = () => undefined) {}

  async render(value: BeanValue, filter: ApiFilter): Promise<unknown> {
    if (typeof value === 'function') return this.render(await value(), filter);
    if (value instanceof Bean) return this.renderBean(value, filter);
    if (value instanceof LazyList || Array.isArray(value)) return this.renderList(value, filter);
    return this.countText(value);
  }

  private countText(value: Plain): Plain {
    if (typeof value === 'string' && (this.text += value.length) > MAX_TEXT_MB * MB)
      throw tooLarge(`${MAX_TEXT_MB} MB`);
    return value;
  }

  private checkObjectLimit(): void {
    if (Math.max(this.objects, this.entries) > MAX_OBJECTS) throw tooLarge(`${MAX_OBJECTS} objects`);
  }

  private async renderBean(bean: Bean, filter: ApiFilter): Promise<unknown> {
    this.objects++;
    this.checkObjectLimit();
    const json: Record<string, unknown> = { _class: bean.type };
    for (const { name, field, inner } of bean.selectFields(filter))
      json[name] =
        typeof field === 'function' || typeof field === 'object'
          ? await this.render(field, inner)
          : this.countText(field);
    return json;
  }

  private async renderList(list: LazyList | BeanValue[], filter: ApiFilter): Promise<unknown[]> {
    const { from, to } = rangeOf(filter);
    if (to <= from) return [];
    const left = list instanceof LazyList ? await this.read(list, from, to - from) : list.slice(from, to);
    const entries: unknown[] = [];
    // Entries are taken off the list, so that what they have read can be garbage-collected.
    while (left.length > 0) {
      await this.waitIfLarge(this.text + Math.max(this.objects, this.entries) * OBJECT_BYTES);
      entries.push(...(await Promise.all(left.splice(0, AT_ONCE).map((entry) => this.render(entry, filter)))));
      if (left.length > 0) await yieldToEventLoop();
    }
    return entries;
  }

  /** Long lists are read one at a time, so that each read knows how much of the limit the others have left. */
  private read(list: LazyList, from: number, count: number): Promise<BeanValue[]> {
    const read = async () => {
      this.checkObjectLimit();
      const found = await list.read(from, Math.min(count, MAX_OBJECTS - this.entries + 1));
      this.entries += found.length;
      this.checkObjectLimit();
      return found;
    };
    return count <= AT_ONCE ? read() : (this.longRead = this.longRead.then(read));
  }
}
