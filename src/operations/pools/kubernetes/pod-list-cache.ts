import type { Cluster } from './cluster';
import type { ObservedPod } from './observed-pod';

/** A list is read again after this long, in case the watch has silently stopped reporting. */
const MAX_AGE_MS = 10_000;

/** The list of our pods in one namespace. Each decision rests on a whole list: the watch only says when to read another. */
export class PodListCache {
  private cached?: { pods: Map<string, ObservedPod>; at: number };
  private changes = 0;
  private watching?: Promise<AbortController | void>;
  private closed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly installation: string,
    private readonly onChange: () => void,
  ) {}

  async read(): Promise<Map<string, ObservedPod>> {
    if (this.cached && this.watching && performance.now() - this.cached.at < MAX_AGE_MS) return this.cached.pods;
    const [at, changes] = [performance.now(), this.changes];
    this.cached = undefined;
    const { pods, version } = await this.cluster.list(this.installation);
    if (changes === this.changes) this.cached = { pods, at };
    if (!this.closed) this.watching ??= this.watch(version);
    return pods;
  }

  invalidate(): void {
    this.changes++;
    this.cached = undefined;
  }

  close(): void {
    this.closed = true;
    void this.watching?.then((watch) => watch?.abort());
  }

  private watch(version: string): Promise<AbortController | void> {
    const onEvent = () => {
      this.invalidate();
      this.onChange();
    };
    const ended = () => void (this.watching = undefined);
    return this.cluster.watch(this.installation, version, onEvent, ended).catch(ended);
  }
}
