import type { Cluster } from './cluster';
import type { SeenPod } from './seen-pod';

/** A list is read again after this long, in case the watch has gone deaf. */
const KEPT_MS = 10_000;

/** Our pods, for one term. Each decision rests on a whole list: the watch only says when to read another. */
export class PodList {
  private kept?: { pods: Map<string, SeenPod>; at: number };
  private changes = 0;
  private watching?: Promise<AbortController | void>;
  private closed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly installation: string,
    private readonly onChange: () => void,
  ) {}

  async read(): Promise<Map<string, SeenPod>> {
    if (this.kept && this.watching && performance.now() - this.kept.at < KEPT_MS) return this.kept.pods;
    const [at, changes] = [performance.now(), this.changes];
    this.kept = undefined;
    const { pods, version } = await this.cluster.list(this.installation);
    if (changes === this.changes) this.kept = { pods, at };
    if (!this.closed) this.watching ??= this.watch(version);
    return pods;
  }

  forget(): void {
    this.changes++;
    this.kept = undefined;
  }

  close(): void {
    this.closed = true;
    void this.watching?.then((watch) => watch?.abort());
  }

  private watch(version: string): Promise<AbortController | void> {
    const heard = () => {
      this.forget();
      this.onChange();
    };
    const ended = () => void (this.watching = undefined);
    return this.cluster.watch(this.installation, version, heard, ended).catch(ended);
  }
}
