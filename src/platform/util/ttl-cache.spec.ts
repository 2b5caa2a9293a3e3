import { TtlCache } from './ttl-cache';

const HOUR_MS = 3_600_000;

describe('recent answers', () => {
  it('lose only the least used when they take too many bytes', async () => {
    const recent = new TtlCache<string, string>(HOUR_MS, { megabytes: 1, bytesOf: (text) => text.length });
    const loaded = [];
    for (const key of 'abcadacdb') await recent.get(key, async () => (loaded.push(key), 'x'.repeat(300_000)));
    expect(loaded.join('')).toBe('abcdb');
  });

  it('answer those who wait for a load that is deleted, and keep nothing of it', async () => {
    const recent = new TtlCache<null, string>(HOUR_MS, { bytesOf: (text) => text.length });
    const waiting = [recent.get(null, async () => 'old'), recent.get(null, async () => 'unused')];
    recent.clear();
    expect(await Promise.all(waiting)).toEqual(['old', 'old']);
    expect(await recent.get(null, async () => 'new')).toBe('new');
  });

  it('keep no failure', async () => {
    const recent = new TtlCache<number, string>(HOUR_MS);
    await expect(recent.get(1, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(await recent.get(1, async () => 'yes')).toBe('yes');
  });
});
