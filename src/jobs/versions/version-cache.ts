import { LRUCache } from 'lru-cache';
import { Buckets } from '../../platform/util/buckets';
import type { JobVersion } from './job-version.entity';

const MAX_BYTES = 48 * 2 ** 20;
/** Parsed JSON takes about this much of the heap for each character. */
const BYTES_PER_CHARACTER = 3;
const MAX_REFERENCES = 100_000;

interface Reference {
  id: number;
  jobId: number;
  version: WeakRef<JobVersion>;
}

/**
 * Keeps the job versions that were used last, and finds any other that a lane or an attempt still holds. So a walk
 * through the backlog reads no version again, and the lanes of a version share one object.
 */
export class VersionCache {
  private readonly lastUsed: LRUCache<number, JobVersion>;
  private readonly byJob = new Buckets(({ jobId }: Reference) => jobId);
  /** Limited by size and not by `max`, for which the library would set all the memory aside at once. */
  private readonly references = new LRUCache<number, Reference>({
    maxSize: MAX_REFERENCES,
    sizeCalculation: () => 1,
    dispose: (reference) => {
      this.byJob.delete(reference);
      this.lastUsed.delete(reference.id);
    },
  });

  constructor(maxSize = MAX_BYTES) {
    this.lastUsed = new LRUCache({ maxSize, sizeCalculation: (it) => JSON.stringify(it).length * BYTES_PER_CHARACTER });
  }

  get(id: number): JobVersion | undefined {
    const reference = this.references.get(id);
    return this.lastUsed.get(id) ?? reference?.version.deref();
  }

  /** Returns the object to use, as another read of the same version may have been quicker. */
  keep(version: JobVersion): JobVersion {
    const { id, jobId } = version;
    const known = this.get(id);
    if (known) return known;
    const reference = { id, jobId, version: new WeakRef(version) };
    this.references.set(id, reference);
    this.byJob.add(reference);
    this.lastUsed.set(id, version);
    return version;
  }

  dropJob(jobId: number): void {
    for (const { id } of this.byJob.of(jobId)) this.references.delete(id);
  }

  dropAll(): void {
    this.references.clear();
  }
}
