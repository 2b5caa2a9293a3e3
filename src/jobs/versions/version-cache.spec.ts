import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ids } from '../../../test/support/scheduling-scenario';
import { until } from '../../../test/support/until';
import type { JobVersion } from './job-version.entity';
import { VersionCache } from './version-cache';

const versionOf = (id: number) => ({ id, jobId: id % 2, createdBy: 'x'.repeat(1000) }) as JobVersion;
const ROOM_FOR_THREE = 10_000;
const foundIn = (cache: VersionCache) => ids(1, 10).filter((id) => cache.get(id));

describe('the cache of job versions', () => {
  it('finds the last used, and all that are held elsewhere, and frees the rest', async () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    const cache = new VersionCache(ROOM_FOR_THREE);
    const held = ids(1, 10)
      .map((id) => cache.keep(versionOf(id)))
      .slice(0, 4);
    await until(() => (collectGarbage(), foundIn(cache).length < 10));
    expect(foundIn(cache)).toEqual([1, 2, 3, 4, 8, 9, 10]);
    expect(cache.keep(versionOf(1))).toBe(held[0]);
  });

  it('forgets the versions of a job that changed, whoever holds them', () => {
    const cache = new VersionCache(ROOM_FOR_THREE);
    const held = ids(1, 10).map((id) => cache.keep(versionOf(id)));
    cache.dropJob(1);
    expect(foundIn(cache)).toEqual([2, 4, 6, 8, 10]);
    expect(cache.keep(versionOf(1))).not.toBe(held[0]);
    cache.dropAll();
    expect(foundIn(cache)).toEqual([]);
  });
});
