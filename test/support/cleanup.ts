import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from '../../rig/sandbox.mjs';

const steps: (() => unknown)[] = [];

/** Runs after the test, last first. */
export function onCleanup(step: () => unknown) {
  steps.push(step);
}

afterEach(async () => {
  const failures = [];
  for (const step of steps.splice(0).reverse())
    await Promise.resolve()
      .then(step)
      .catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
});

/** For processes that end with the test. */
export function newSandbox() {
  const sandbox = new Sandbox();
  onCleanup(() => sandbox.close());
  return sandbox;
}

export async function temporaryFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'jsched-test-'));
  onCleanup(() => rm(folder, { recursive: true, force: true }));
  return folder;
}
