import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from '../../rig/sandbox.mjs';

const steps: (() => unknown)[] = [];

/** Runs after the test, last first. */
export function onCleanup(step: () => unknown) {
  steps.push(step);
}

async function cleanUp(list: typeof steps) {
  const failures = [];
  for (const step of list.splice(0).reverse())
    await Promise.resolve()
      .then(step)
      .catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

afterEach(() => cleanUp(steps));

/** As `beforeAll`, and what it starts is cleaned up after the last test. */
export function beforeAllTests(work: () => Promise<unknown>) {
  const lasting: typeof steps = [];
  beforeAll(() => work().finally(() => lasting.push(...steps.splice(0))));
  afterAll(() => cleanUp(lasting));
}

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
