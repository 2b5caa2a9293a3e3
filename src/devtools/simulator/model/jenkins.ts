import { randomBytes } from 'node:crypto';
import type { ActivityRecord } from '../activity-record';
import { Lifetime } from '../clock';
import { asPosted, readConfig, writeConfig } from '../config/config-xml';
import { cronMatches } from '../config/cron';
import { defaultValues } from '../config/parameters';
import { ownerOf } from '../config/plugins';
import { SecretCipher } from '../config/secret-cipher';
import { parseXml, textOf, type XmlElement } from '../config/xml';
import { type Disk, Storage } from '../disk';
import { WorkspaceFiles } from '../execution/workspace-files';
import type { SimulatorSettings } from '../options';
import { Plugins } from '../plugins/plugins';
import { UpdateCenter } from '../plugins/update-center';
import { BuiltInNode } from './built-in-node';
import { Hook } from './hook';
import { HookParts } from './hook-parts';
import type { Item } from './item';
import { ItemTree } from './item-tree';
import { Questions } from './questions';
import { Queue } from './queue';
import { RunManager } from './run-manager';

const MINUTE_MS = 60_000;

/** What is there before a Jenkins process starts and after it dies. */
export interface Machine {
  settings: SimulatorSettings;
  activity: ActivityRecord;
  disk: Disk;
  workspaces: Disk;
  exit(): void;
  restart(): void;
  url(): string;
}

/** One Jenkins process, from its start to its death. */
export class Jenkins {
  readonly session: string;
  readonly settings: SimulatorSettings;
  readonly activity: ActivityRecord;
  readonly lifetime: Lifetime;
  readonly storage: Storage;
  readonly files: WorkspaceFiles;
  readonly items: ItemTree;
  readonly node: BuiltInNode;
  readonly plugins: Plugins;
  readonly hook?: Hook;
  readonly hookParts: HookParts;
  readonly updateCenter = new UpdateCenter(this);
  readonly queue = new Queue(this);
  readonly questions = new Questions(this);
  readonly runs = new RunManager(this);
  readonly startedAt: number;
  /** Pipelines that wait for the end of a quiet-down. */
  readonly paused = new Set<() => void>();
  /** The jobs that have stubs of running builds. */
  readonly watchedJobs = new Set<Item>();
  quietDown?: { reason: string | null };
  ready = false;
  private readonly secrets: SecretCipher;
  /** Jenkins remembers that it found no class for a kind of item, even once its plugin is there. */
  private readonly refusedKinds = new Set<string>();

  constructor(readonly machine: Machine) {
    this.settings = machine.settings;
    this.session = this.settings.session ?? randomBytes(4).toString('hex');
    this.activity = machine.activity;
    this.lifetime = new Lifetime(this.settings.clock);
    this.startedAt = this.lifetime.now();
    this.storage = new Storage(machine.disk, this.lifetime);
    this.files = new WorkspaceFiles(new Storage(machine.workspaces, this.lifetime));
    this.items = new ItemTree(this.storage);
    this.node = new BuiltInNode(this.settings);
    this.plugins = new Plugins(this.storage, this.settings);
    this.hookParts = new HookParts(this.settings, this.items);
    this.hook = this.settings.hook && new Hook(this, this.settings.hook);
    const key = this.storage.get('secret-key') ?? randomBytes(32).toString('hex');
    this.storage.put('secret-key', key);
    this.secrets = new SecretCipher(Buffer.from(key, 'hex'));
  }

  load(): void {
    this.items.load();
    this.queue.load();
    this.updateCenter.load();
    this.ready = true;
    this.runs.recover();
    this.scheduleTimers(Math.floor(this.lifetime.now() / MINUTE_MS) + 1);
    void this.hook?.enrol();
  }

  crash(): void {
    this.lifetime.end();
    if (this.ready) this.activity.crashed(this.runs.resumable());
  }

  shutDown(): void {
    if (this.ready) {
      this.queue.save();
      this.runs.shutDown();
    }
    this.lifetime.end();
  }

  readConfig(xml: string): XmlElement {
    const root = parseXml(xml);
    const installed = [...this.plugins.active.keys()];
    const owner = ownerOf(root, installed);
    if (owner && owner !== 'core' && !installed.includes(owner)) this.refusedKinds.add(root.name);
    if (this.refusedKinds.has(root.name)) throw new Error('The plugin of this kind of item is missing');
    return readConfig(root, installed, this.secrets);
  }

  writeConfig(item: Item): string {
    const { encryptsTriggerToken } = this.settings.traits;
    return item.record.staleXml ?? writeConfig(item.config, this.plugins.active, this.secrets, encryptsTriggerToken);
  }

  savePosted(item: Item, xml: string): void {
    item.save(this.settings.traits.servesConfigFromMemory ? undefined : asPosted(xml));
  }

  delete(item: Item): void {
    for (const each of item.children.values()) this.delete(each);
    for (const queued of this.queue.itemsOf(item)) this.queue.cancel(queued);
    for (const run of item.runs.filter(({ finished }) => !finished)) {
      this.runs.abort(run, 'deletion', 'Build was aborted');
    }
    for (const executor of this.node.busyExecutors)
      if ((executor.run ?? executor.part?.run)?.job === item) this.queue.release(executor);
    this.items.remove(item);
  }

  cancelQuietDown(): void {
    this.quietDown = undefined;
    for (const resume of this.paused) resume();
    this.queue.maintain();
  }

  /** Quiets down, and acts once only Pipelines are left running. */
  whenSafe(action: () => void): void {
    this.quietDown ??= { reason: null };
    this.lifetime.after(100, () => {
      if (!this.quietDown) return;
      if ([...this.runs.active].every(({ job }) => job.kind.name === 'pipeline')) action();
      else this.whenSafe(action);
    });
  }

  private scheduleTimers(minute: number): void {
    this.lifetime.after(minute * MINUTE_MS - this.lifetime.now(), () => {
      for (const job of this.items.all()) {
        const timers = job.triggers.filter(({ name }) => name === 'hudson.triggers.TimerTrigger');
        const time = new Date(minute * MINUTE_MS);
        if (this.hookParts.refusesTimerOf(job)) continue;
        if (job.buildable && timers.some((timer) => cronMatches(textOf(timer, 'spec') ?? '', job.fullName, time))) {
          const defaults = defaultValues(job.parameterDefinitions);
          this.queue.schedule(job, defaults, { kind: 'timer' }, 0);
        }
      }
      this.scheduleTimers(minute + 1);
    });
  }
}
