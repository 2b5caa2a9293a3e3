import { LRUCache } from 'lru-cache';
import { Buckets } from '../../platform/util/buckets';
import type { JobVersion } from '../job.entity';

const MOST_BYTES = 48 * 2 ** 20;
/** Parsed JSON takes about this much of the heap for each character. */
const BYTES_PER_CHARACTER = 3;

interface Entry {
  id: number;
  jobId: number;
  version: WeakRef<JobVersion>;
}

/**
 * Keeps the job versions that were used last, and finds any other that a lane or an attempt still holds. So a walk through
 * the backlog reads none again, however many it has, and the lanes of a version share one object.
 */
export class VersionCache {
  private readonly lastUsed: LRUCache<number, JobVersion>;
  private readonly byId = new Map<number, Entry>();
  private readonly byJob = new Buckets(({ jobId }: Entry) => jobId);
  private readonly collected = new FinalizationRegistry((entry: Entry) => this.remove(entry));

  constructor(maxSize = MOST_BYTES) {
    this.lastUsed = new LRUCache({ maxSize, sizeCalculation: (it) => JSON.stringify(it).length * BYTES_PER_CHARACTER });
  }

  get(id: number): JobVersion | undefined {
    return this.lastUsed.get(id) ?? this.byId.get(id)?.version.deref();
  }

  /** Returns the one to use, as another read may have been quicker. */
  keep(version: JobVersion): JobVersion {
    const { id, jobId } = version;
    const known = this.get(id);
    if (known) return known;
    const entry = { id, jobId, version: new WeakRef(version) };
    this.lastUsed.set(id, version);
    this.byId.set(id, entry);
    this.byJob.add(entry);
    this.collected.register(version, entry);
    return version;
  }

  dropJob(jobId: number): void {
    for (const entry of this.byJob.of(jobId)) this.remove(entry);
  }

  dropAll(): void {
    for (const entry of this.byId.values()) this.remove(entry);
  }

  private remove(entry: Entry): void {
    this.byJob.delete(entry);
    if (this.byId.get(entry.id) !== entry) return;
    this.byId.delete(entry.id);
    this.lastUsed.delete(entry.id);
  }
}
