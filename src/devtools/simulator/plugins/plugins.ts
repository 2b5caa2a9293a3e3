import { defaultVersion } from '../config/plugins';
import type { Storage } from '../disk';
import type { SimulatedPluginRelease, SimulatorSettings } from '../options';
import { isOlder } from '../versions';

/** The plugins of one Jenkins process. A loaded plugin stays loaded, whatever becomes of its file. */
export class Plugins {
  /** All installed plugins, including those that failed to load. */
  readonly listed = new Map<string, SimulatedPluginRelease>();
  /** The versions of the loaded plugins, by name. */
  readonly active = new Map<string, string>();

  constructor(
    private readonly storage: Storage,
    private readonly settings: SimulatorSettings,
  ) {
    const { plugins, pluginVersions } = settings;
    for (const name of plugins) this.listed.set(name, { version: pluginVersions[name] ?? defaultVersion(name) });
    for (const key of storage.keys('plugin/'))
      this.listed.set(key.slice('plugin/'.length), storage.load(key) as SimulatedPluginRelease);
    const broken = [...this.listed.values()].flatMap(({ breaks = [] }) => breaks);
    for (const [name, { version }] of this.listed) if (!broken.includes(name)) this.active.set(name, version);
    for (let before = Infinity; this.active.size < before;) {
      before = this.active.size;
      for (const [name, release] of this.listed) if (!this.canLoad(release)) this.active.delete(name);
    }
  }

  /** Puts the file in place. Only a plugin that is new to this process is loaded at once. */
  install(name: string, release: SimulatedPluginRelease): 'loaded' | 'needs-restart' | 'not-loaded' {
    this.storage.save(`plugin/${name}`, release);
    if (this.listed.has(name)) return 'needs-restart';
    if (!this.canLoad(release)) return 'not-loaded';
    this.listed.set(name, release);
    this.active.set(name, release.version);
    return 'loaded';
  }

  has(name: string, atLeast: string): boolean {
    const version = this.active.get(name);
    return version !== undefined && !isOlder(version, atLeast);
  }

  private canLoad({ fails, requiredCore = '', dependencies = {} }: SimulatedPluginRelease): boolean {
    return (
      fails !== 'load' &&
      !isOlder(this.settings.version, requiredCore) &&
      Object.entries(dependencies).every(([name, version]) => this.has(name, version))
    );
  }
}
