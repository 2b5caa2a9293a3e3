import { TtlCache } from './ttl-cache';

const HOUR_MS = 3_600_000;

describe('cached values', () => {
  it('lose only the least used when they take too many bytes', async () => {
    const cache = new TtlCache<string, string>(HOUR_MS, { megabytes: 1, bytesOf: (text) => text.length });
    const loaded = [];
    for (const key of 'abcadacdb') await cache.get(key, async () => (loaded.push(key), 'x'.repeat(300_000)));
    expect(loaded.join('')).toBe('abcdb');
  });

  it('answer those who wait for a load that is deleted, and keep nothing of it', async () => {
    const cache = new TtlCache<null, string>(HOUR_MS, { bytesOf: (text) => text.length });
    const waiting = [cache.get(null, async () => 'old'), cache.get(null, async () => 'unused')];
    cache.clear();
    expect(await Promise.all(waiting)).toEqual(['old', 'old']);
    expect(await cache.get(null, async () => 'new')).toBe('new');
  });

  it('keep no failure', async () => {
    const cache = new TtlCache<number, string>(HOUR_MS);
    await expect(cache.get(1, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(await cache.get(1, async () => 'yes')).toBe('yes');
  });
});
