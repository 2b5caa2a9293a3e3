import { destinationOf } from '../../src/callbacks/webhooks/delivery.entity';
import { freestyle } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

describe('what chaos runs found', () => {
  it('claims a delivery without waiting for the locks on others', async () => {
    const [api, receiver] = await Promise.all([startScheduler(), startReceiver()]);
    const { DATABASE_URL } = api.environment;
    const [writer, locker] = await Promise.all([connectTo(DATABASE_URL), connectTo(DATABASE_URL)]);
    const add = (buildId: number, dueInS: number) =>
      writer.query(
        'INSERT INTO deliveries SET ?, createdAt = UTC_TIMESTAMP(), dueAt = UTC_TIMESTAMP() + INTERVAL ? SECOND',
        [
          {
            ...destinationOf(receiver.url),
            tenant: 'default',
            buildId,
            webhookId: 0,
            sequence: 1,
            type: 'build.started',
            status: 'pending',
            body: JSON.stringify({ type: 'build.started', data: { id: buildId } }),
          },
          dueInS,
        ],
      );
    // The entry next to the due one in the index, as it is while another instance claims or settles it.
    await add(1, 3600);
    await locker.query('SET TRANSACTION ISOLATION LEVEL READ COMMITTED');
    await locker.query('BEGIN');
    await locker.query('UPDATE deliveries SET dueAt = dueAt + INTERVAL 1 SECOND');
    await add(2, 0);
    await until(() => receiver.typesOf(2).length === 1, 10_000);
    expect(receiver.typesOf(1)).toEqual([]);
  });

  it.each([
    ['suspect', '60000'],
    ['down', '3000'],
  ])(
    'starts a build soon after a silence that swallowed the read of its copy, and left the controller %s',
    async (state, downAfter) => {
      const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: downAfter });
      const jenkins = await api.addController('one');
      await api.saveJob('job', freestyle('true'));
      await api.run('job');
      jenkins.onRequest = ({ path }) => {
        if (path.endsWith('/config.xml')) jenkins.faults = { silent: true };
      };
      const build = await api.submit('job');
      await until(() => jenkins.faults.silent);

      await api.controllerIs('one', { state });
      Object.assign(jenkins, { onRequest: undefined, faults: {} });

      // The read by itself would be waited for 15 s.
      await until(() => jenkins.executions.length === 2, 8000);
      expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    },
  );
});
