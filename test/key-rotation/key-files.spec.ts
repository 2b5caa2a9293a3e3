import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Cli } from '../cli/jsched';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { ADMIN_TOKEN } from '../support/scheduler';
import { serve } from '../support/served';

it("changes a data folder's key, and loses none, however often it is asked", async () => {
  const folder = await temporaryFolder();
  const environment = { JSCHED_DATA_DIR: folder, JSCHED_ADMIN_TOKEN: ADMIN_TOKEN, PORT: '0', PATH: process.env.PATH };
  const cli = (await Cli.of({ url: '', token: ADMIN_TOKEN })).with(environment);
  const read = (file: string) => readFile(join(folder, file), 'utf8');
  await cli.expectFailure('keys new', 3, 'holds no database');
  const old = await serve(environment);
  await old.saveJob('deploy', freestyle('echo sealed'));
  await cli.with({ JSCHED_SECRET_KEY: 'e'.repeat(64) }).expectFailure('keys new', 2, 'given by settings');

  const first = await read('secret-key');
  const { keyId, oldKeyId } = await cli.json('keys new');
  const second = await read('secret-key');
  for (const verb of ['new', 'retire']) await cli.expectFailure(`keys ${verb}`, 5, `still needs the key ${oldKeyId}`);
  expect([await read('secret-key'), await read('old-secret-key')]).toEqual([second, first]);
  await old.stop();

  const api = await serve(environment);
  onCleanup(api.stop);
  expect(await cli.with({ JSCHED_URL: api.url }).json('keys rotate')).toMatchObject({ keyId, oldKeyId: null });
  expect(await cli.text('keys retire')).toContain(join(folder, 'former-keys', oldKeyId));
  expect(await readdir(folder)).not.toContain('old-secret-key');
  await cli.text('keys new');
  expect([await read(`former-keys/${oldKeyId}`), await read(`former-keys/${keyId}`)]).toEqual([first, second]);
  expect((await stat(join(folder, 'former-keys', keyId))).mode & 0o077).toBe(0);
  expect((await api.post('/jobs/deploy/export')).body.configXml).toContain('echo sealed');
});
