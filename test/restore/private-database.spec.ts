import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Cli } from '../cli/jsched';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { ADMIN_TOKEN } from '../support/scheduler';
import { serve } from '../support/served';
import { cutAt, heldIds, NEVER, numbersRun } from './helpers';

it('dumps the private database while it serves, and loads only a whole dump in its place', async () => {
  const folder = await temporaryFolder();
  // A heartbeat after the dump would put the restored database on standby, once it gets to know the controller.
  const oneHeartbeat = { JSCHED_SIGN_OF_LIFE_MS: '3600000' };
  const environment = {
    JSCHED_DATA_DIR: folder,
    JSCHED_ADMIN_TOKEN: ADMIN_TOKEN,
    PORT: '0',
    PATH: process.env.PATH,
    ...oneHeartbeat,
  };
  const cli = (await Cli.of({ url: '', token: '' })).with(environment);
  await cli.expectFailure('database dump backup.sql', 3, 'holds no database');

  const old = await serve(environment);
  await old.saveJob('deploy', freestyle('true'), NEVER);
  const build = await old.submit('deploy');
  await cli.text('database dump backup.sql');
  const jenkins = await old.addController('one');
  await old.ended(build);
  await cli.expectFailure('database load backup.sql', 1, 'in use by another jsched');
  await old.stop();

  await cli.text('database load backup.sql');
  await cli.write({ 'short.sql': cutAt(await readFile(join(cli.folder, 'backup.sql'), 'utf8'), 'tokens')[0] });
  await cli.expectFailure('database load short.sql', 2, 'nothing has changed. It is cut short');
  await cli
    .with({ JSCHED_SECRET_KEY: 'e'.repeat(64) })
    .expectFailure('database load backup.sql', 2, "Put the dump's key");

  const api = await serve(environment);
  onCleanup(api.stop);
  await api.put('/controllers/one', { url: jenkins.url, username: 'admin', apiToken: jenkins.token }).expect(200);
  const fresh = await api.run('deploy');
  expect([await heldIds(api), numbersRun(jenkins, 'deploy')]).toEqual([[build.id], [1, fresh.number]]);
});
