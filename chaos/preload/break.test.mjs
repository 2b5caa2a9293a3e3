// break.mjs reaches into the product by name, and the chaos run that CI plays breaks nothing. This notices a rename.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { DIST } from '../../rig/instance.mjs';
import { BREAKS } from '../breaks.mjs';

for (const name of Object.keys(BREAKS))
  void test(`the break "${name}" finds what it patches`, () => {
    const words = ['--import', new URL('break.mjs', import.meta.url).href, join(DIST, 'main.js'), '--version'];
    const { status, stderr } = spawnSync(process.execPath, words, { env: { CHAOS_BREAK: name }, encoding: 'utf8' });
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  });
