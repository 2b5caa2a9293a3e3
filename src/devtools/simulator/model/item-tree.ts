import { randomUUID } from 'node:crypto';
import type { XmlElement } from '../config/xml';
import type { Storage } from '../disk';
import { Item, type ItemRecord } from './item';
import { Run, type RunRecord } from './run';

/** The tree of jobs and folders. Look-ups ignore case. */
export class ItemTree {
  private readonly top = new Map<string, Item>();
  private readonly byId = new Map<string, Item>();

  constructor(private readonly storage: Storage) {}

  load(): void {
    for (const key of this.storage.keys('item/')) {
      const record = this.storage.load<ItemRecord>(key);
      if (record) this.add(record);
    }
    for (const key of this.storage.keys('run/')) {
      const record = this.storage.load<RunRecord>(key);
      const job = this.withId(key.split('/')[1]);
      if (job && record) job.runs.push(new Run(this.storage, job, record));
    }
    for (const job of this.all()) job.runs.sort((a, b) => a.number - b.number);
  }

  all(): Item[] {
    return [...this.byId.values()];
  }

  withId(id: string | undefined): Item | undefined {
    return id === undefined ? undefined : this.byId.get(id);
  }

  find(parent: Item | undefined, name: string): Item | undefined {
    return this.siblings(parent).get(name.toLowerCase());
  }

  named(fullName: string): Item | undefined {
    const [first = '', ...rest] = fullName.toLowerCase().split('/');
    return rest.reduce((parent, name) => parent?.children.get(name), this.top.get(first));
  }

  list(parent: Item | undefined): Item[] {
    return [...this.siblings(parent)].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => item);
  }

  create(parent: Item | undefined, name: string, config: XmlElement, heldUntilSaved = false): Item {
    const item = this.add({ id: randomUUID(), parentId: parent?.record.id, name, config, heldUntilSaved });
    item.save();
    return item;
  }

  rename(item: Item, name: string): void {
    this.siblings(item.parent).delete(item.name.toLowerCase());
    this.siblings(item.parent).set(name.toLowerCase(), item);
    item.record.name = name;
    item.save();
  }

  remove(item: Item): void {
    this.siblings(item.parent).delete(item.name.toLowerCase());
    this.byId.delete(item.record.id);
    item.erase();
  }

  private add(record: ItemRecord): Item {
    const item = new Item(this.storage, record, this.withId(record.parentId));
    this.siblings(item.parent).set(item.name.toLowerCase(), item);
    this.byId.set(record.id, item);
    return item;
  }

  private siblings(parent: Item | undefined): Map<string, Item> {
    return parent?.children ?? this.top;
  }
}

/** Why Jenkins refuses a name, in its own words. */
export function nameProblem(name: string): string | undefined {
  if (!name) return 'No name is specified';
  if (name === '.' || name === '..') return `“${name}” is not an allowed name`;
  const unsafe = /[?*/\\%!@#$^&|<>[\]:;]/.exec(name)?.[0];
  if (unsafe) return `‘${unsafe}’ is an unsafe character`;
  if (/\p{Cc}/u.test(name)) return 'No control code is allowed';
  return name.endsWith('.') ? 'A name cannot end with ‘.’' : undefined;
}
