import { Leadership } from '../../src/platform/leadership/leadership';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { newDatabase } from '../support/stores';
import { until } from '../support/until';
import { startInbox } from './inboxes';

/** Two instances that reach both stores through relays. */
async function cluster() {
  const [inbox, mysql, redis] = await Promise.all([
    startInbox(),
    newDatabase().then(startRelay),
    startRelay(process.env.TEST_REDIS_URL),
  ]);
  const leader = await startScheduler({
    ...inbox.settings,
    DATABASE_URL: mysql.url,
    REDIS_URL: redis.url,
    JSCHED_ALERT_STORE_AFTER_MS: '500',
  });
  await until(() => leader.app.get(Leadership).leading);
  const other = await startScheduler(leader.environment);
  return { inbox, mysql, redis, leader, other };
}

const ONCE = ['alert database.away', 'all-clear database.away'];

describe('a store that is unavailable', () => {
  it('is told of once if it is Redis, across a change of leader', async () => {
    const { inbox, redis, leader, other } = await cluster();
    redis.set('refusing');
    await inbox.gets('alert', 'redis.away');
    await leader.stop();
    await until(() => other.app.get(Leadership).leading);
    redis.set('open');
    await inbox.gets('all-clear', 'redis.away');
    expect(inbox.heard()).toEqual(['alert redis.away', 'all-clear redis.away']);
  });

  it('is told of once if it is the database, after a failed try too, and is listed afterwards', async () => {
    const { inbox, mysql, other } = await cluster();
    inbox.answer = (response) => response.writeHead(inbox.messages.length === 1 ? 503 : 200).end();
    mysql.set('refusing');
    await until(() => inbox.messages.length === 2);
    mysql.set('open');
    await inbox.gets('all-clear', 'database.away');
    expect(inbox.heard()).toEqual(['alert database.away', ...ONCE]);
    expect(inbox.messages[1].headers['webhook-id']).toBe(inbox.messages[0].headers['webhook-id']);
    expect((await other.read('/alerts')).items).toMatchObject([{ kind: 'database.away', state: 'closed' }]);
  });

  it('gets its all-clear from an instance that never saw the outage', async () => {
    const { inbox, mysql, leader, other } = await cluster();
    mysql.set('refusing');
    await inbox.gets('alert', 'database.away');
    await Promise.all([leader.stop(), other.stop()]);
    mysql.set('open');
    await startScheduler(leader.environment);
    await inbox.gets('all-clear', 'database.away');
    expect(inbox.heard()).toEqual(ONCE);
  });

  it('is told of by the last leader if Redis is unavailable too', async () => {
    const { inbox, mysql, redis } = await cluster();
    for (const store of [mysql, redis]) store.set('refusing');
    await inbox.gets('alert', 'database.away');
    for (const store of [redis, mysql]) store.set('open');
    await inbox.gets('all-clear', 'database.away');
    expect(inbox.heard('database.away')).toEqual(ONCE);
  });
});
