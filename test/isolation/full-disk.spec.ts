import fs from 'node:fs/promises';
import { Database } from '../../src/platform/database/database';
import { completeEnvironment } from '../../src/platform/embedded/complete-environment';
import { startInbox } from '../alerts/inboxes';
import { findingsOf, has } from '../doctor/helpers';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { newDatabase } from '../support/stores';
import { eventually, until } from '../support/until';

const FULL = { status: 503, detail: has("The database's disk is full") };

it('is called a full disk in answers and in an alert, also once the server has stopped', async () => {
  const [inbox, relay] = await Promise.all([startInbox(), newDatabase().then(startRelay)]);
  const api = await startScheduler({
    ...inbox.settings,
    DATABASE_URL: relay.url,
    JSCHED_ALERT_STORE_AFTER_MS: '100',
    JSCHED_GIVE_UP_AFTER_MS: '3000',
  });
  const save = () => api.put('/jobs/app', { configXml: freestyle('true') });
  // The error that MariaDB gives on a full disk. bench/isolation.mjs makes it run out of room.
  await api.app.get(Database).execute(
    `CREATE TRIGGER refusal BEFORE INSERT ON job_versions FOR EACH ROW
     SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'`,
  );
  expect((await save()).body).toMatchObject({ ...FULL, code: 'disk_full' });
  expect(await inbox.gets('alert', 'database.full')).toMatchObject({ title: "The database's disk is full" });

  await save();
  relay.set('refusing');
  await eventually(async () => expect((await api.get('/jobs')).body).toMatchObject({ ...FULL, code: 'database_away' }));
  relay.set('open');
  await until(() =>
    api.app
      .get(Database)
      .execute('DROP TRIGGER refusal')
      .then(() => true),
  );
  await inbox.gets('all-clear', 'database.full');
  expect([(await save()).status, inbox.heard()]).toEqual([200, ['alert database.full', 'all-clear database.full']]);
});

it("is named by the doctor, and by a start that fails, if it is the private database's", async () => {
  const environment = { JSCHED_DATA_DIR: await temporaryFolder() };
  const space = await fs.statfs(environment.JSCHED_DATA_DIR);
  const statfs = jest.spyOn(fs, 'statfs').mockResolvedValue({ ...space, bavail: 0 });
  onCleanup(() => statfs.mockRestore());
  const message = `The disk of JSCHED_DATA_DIR ${environment.JSCHED_DATA_DIR} is full.`;
  expect(await findingsOf('database', environment)).toMatchObject([{ level: 'problem', code: 'disk_full', message }]);
  await fs.mkdir(`${environment.JSCHED_DATA_DIR}/mariadb`);
  await fs.writeFile(`${environment.JSCHED_DATA_DIR}/mariadb/ibdata1`, 'cut short, as on a full disk');
  await expect(completeEnvironment(environment)).rejects.toThrow(message);
});
