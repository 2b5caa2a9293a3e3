import type { Jenkins } from '../model/jenkins';
import type { SimulatedPluginRelease } from '../options';

export const UPDATE_SITE = 'https://updates.simulated.invalid';

const DOWNLOAD_MS = 20;
const OUTCOMES = { loaded: 'Success', 'needs-restart': 'SuccessButRequiresRestart', 'not-loaded': 'Failure' } as const;

export interface Installation {
  id: number;
  name: string;
  release: SimulatedPluginRelease;
  status: 'Pending' | 'Installing' | (typeof OUTCOMES)[keyof typeof OUTCOMES];
  errorMessage: string | null;
}

/** The list of plugins that a controller last fetched, and the installations of this process, which run one by one. */
export class UpdateCenter {
  readonly installations: Installation[] = [];
  /** Jenkins checks its connection before the first installation. */
  connectionCheckId?: number;
  private lastId = 0;

  constructor(private readonly jenkins: Jenkins) {}

  get needsRestart(): boolean {
    return this.installations.some(({ status }) => status === 'SuccessButRequiresRestart');
  }

  /** The first list is there from the start. */
  load(): void {
    if (this.jenkins.storage.get('offers') === undefined) this.refresh();
  }

  refresh(): void {
    this.jenkins.storage.save('offers', Object.entries(this.jenkins.settings.updateCenter));
  }

  offer(name: string): SimulatedPluginRelease | undefined {
    return new Map(this.jenkins.storage.load<[string, SimulatedPluginRelease][]>('offers')).get(name);
  }

  /** Installs a plugin, after its dependencies. A plugin that isn't offered is ignored. */
  fetch(name: string, neededBy: string[] = []): void {
    const release = this.offer(name);
    if (!release || neededBy.includes(name)) return;
    for (const [needed, version] of Object.entries(release.dependencies ?? {}))
      if (!this.jenkins.plugins.has(needed, version)) this.fetch(needed, [...neededBy, name]);
    this.deploy(name, release);
  }

  /** Queues an installation. Its id goes up by two, as Jenkins numbers statuses from the same counter. */
  deploy(name: string, release: SimulatedPluginRelease): void {
    this.installations.push({ id: this.lastId + 1, name, release, status: 'Pending', errorMessage: null });
    this.lastId += 2;
    this.connectionCheckId ??= ++this.lastId;
    this.next();
  }

  private next(): void {
    const installation = this.installations.find(({ status }) => ['Pending', 'Installing'].includes(status));
    if (installation?.status !== 'Pending') return;
    installation.status = 'Installing';
    this.jenkins.lifetime.after(installation.release.downloadMs ?? DOWNLOAD_MS, () => {
      Object.assign(installation, this.outcomeOf(installation));
      this.next();
    });
  }

  private outcomeOf({ name, release }: Installation): Pick<Installation, 'status' | 'errorMessage'> {
    if (release.fails === 'download')
      return { status: 'Failure', errorMessage: `Failed to download from ${UPDATE_SITE}/${name}.hpi` };
    const status = OUTCOMES[this.jenkins.plugins.install(name, release)];
    return { status, errorMessage: status === 'Failure' ? 'Failed to dynamically deploy this plugin' : null };
  }
}
