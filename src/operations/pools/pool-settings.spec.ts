import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PoolSettings } from './pool-settings';

it("refuses the scheduler's own namespace for pools", () => {
  const folder = mkdtempSync(join(tmpdir(), 'jsched-'));
  const file = join(folder, 'namespace');
  writeFileSync(file, 'jsched\n');
  const inCluster = { KUBERNETES_SERVICE_HOST: 'cluster.test', JSCHED_PUBLIC_URL: 'http://jsched.test' };
  const settingsFor = (JSCHED_POOL_NAMESPACE: string) =>
    new PoolSettings({ ...inCluster, JSCHED_POOL_NAMESPACE }, file);
  try {
    expect(() => settingsFor('jsched')).toThrow("JSCHED_POOL_NAMESPACE is the scheduler's own");
    expect(settingsFor('jenkins').on).toBe(true);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
