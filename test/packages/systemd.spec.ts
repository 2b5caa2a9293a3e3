import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../support/cleanup';
import { expectSettings, pairsIn, read, run } from './tools';

const UNIT = read('deploy/systemd/jsched.service');

/** systemd looks for the program, so one stands where the unit is told to look. */
async function analyze(unit: string, ...words: string[]) {
  const folder = await temporaryFolder();
  await writeFile(join(folder, 'jsched'), '#!/bin/sh\n', { mode: 0o755 });
  await writeFile(join(folder, 'jsched.service'), unit.replace('\nExecStart=jsched ', `\nExecStart=${folder}/jsched `));
  return run('systemd-analyze', [...words, join(folder, 'jsched.service')]);
}

/** Without the flag, a line that systemd ignores is only a warning. */
const verify = (unit: string) => analyze(unit, 'verify', '--recursive-errors=no');
/** The threshold is in tenths, on a scale from 0 to 10. */
const rate = (unit: string) => analyze(unit, 'security', '--offline=yes', '--threshold=15');

describe('the systemd unit', () => {
  it('has no line that systemd refuses or ignores', async () => {
    expect(await verify(UNIT)).toBe('');
    await expect(verify(UNIT.replace('ProtectHome=', 'ProtectHomes='))).rejects.toThrow('ProtectHomes');
  });

  it('is confined', async () => {
    expect(await rate(UNIT)).toMatch(/Overall exposure level .* (OK|SAFE)/);
    await expect(rate(UNIT.replace('User=jsched', ''))).rejects.toThrow('Command failed');
  });

  it('passes settings, and keeps the data where the service may write', () => {
    const { TMPDIR, ...environment } = pairsIn(/^Environment=(.*)$/m.exec(UNIT)[1]);
    expectSettings(environment);
    expect(environment.JSCHED_DATA_DIR).toBe(`/var/lib/${pairsIn(UNIT).StateDirectory}`);
    expect(TMPDIR).toBe(`/run/${pairsIn(UNIT).RuntimeDirectory}`);
  });
});
