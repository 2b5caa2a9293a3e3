import type { Redis } from 'ioredis';
import { coerce, lt } from 'semver';
import { messageOf } from '../../../platform/logging/log';
import { RedisFault } from '../../../platform/redis/redis-probe';
import type { DoctorCheck, CheckReport } from '../check';

const GRANT = 'Give the user: ~jsched:* &jsched:* +@all -@dangerous +info';

/** One command of each kind that is used. */
const COMMANDS = ['set jsched:k v', 'sadd jsched:k v', 'hset jsched:k f v', 'lpush jsched:k v', 'zadd jsched:k 0 v']
  .concat('xadd jsched:k * f v', 'unlink jsched:k', 'scan 0', 'multi', 'publish jsched:k v', 'subscribe jsched:k')
  .map((line) => line.split(' '));

/** Asks whether each would be allowed, and runs none. */
const REFUSED = `local refused = {}
for _, command in ipairs(cjson.decode(ARGV[1])) do
  if not redis.acl_check_cmd(unpack(command)) then table.insert(refused, command[1]) end
end
return refused`;

type Info = Record<string, string | undefined>;

function judge(info: Info, notes: CheckReport): void {
  if (info['cluster_enabled'] === '1')
    notes.problem('cluster', 'It runs in cluster mode, which is not supported.', 'Use one server, or Sentinel.');
  if (info['role'] !== 'master')
    notes.problem('replica', 'It is a replica.', 'Point REDIS_URL at the master, or at its Sentinels.');
  const policy = info['maxmemory_policy'];
  if (policy !== 'noeviction') {
    const message = `maxmemory-policy is ${policy}, so it may drop part of the queue without a word.`;
    notes.problem('eviction', message, 'Set maxmemory-policy noeviction.');
  }
  const most = Number(info['maxmemory']);
  if (most > 0 && Number(info['used_memory']) > 0.9 * most) {
    const message = `It uses ${info['used_memory_human']} of ${info['maxmemory_human']}, and dispatch stops when it is full.`;
    notes.warning('memory', message, 'Raise maxmemory, or lower JSCHED_QUEUE_THRESHOLD.');
  }
}

async function inspect(client: Redis, notes: CheckReport): Promise<string> {
  const lines = (await client.info()).split('\r\n');
  const info = Object.fromEntries(lines.map((line) => line.split(':'))) as Info;
  const server = `Redis ${info['redis_version']}`;
  if (info['redis_mode'] === 'sentinel') {
    notes.problem('sentinel', 'It is a Sentinel.', 'Write REDIS_URL as redis+sentinel://host:26379/master.');
    return server;
  }
  judge(info, notes);
  if (lt(coerce(info['redis_version']) ?? '0.0.0', '7.0.0')) {
    notes.warning('old_version', `${server} is older than any that is tested.`, 'Upgrade to 7 or later.');
    return server;
  }
  const refused = (await client.eval(REFUSED, 0, JSON.stringify(COMMANDS))) as string[];
  if (refused.length > 0)
    notes.problem('not_allowed', `The user may not ${refused.join(', ').toUpperCase()} under jsched:*.`, GRANT);
  return `${server}${client.options.tls ? ' over TLS' : ''}; a master that evicts nothing.`;
}

export const redis: DoctorCheck = {
  name: 'redis',
  async run(patient, notes) {
    try {
      return await inspect(await patient.redis(), notes);
    } catch (error) {
      if (error instanceof RedisFault) notes.problem('unreachable', `It can't be used: ${error.message}.`, error.cure);
      else if (messageOf(error).startsWith('NOPERM')) notes.problem('not_allowed', `${messageOf(error)}.`, GRANT);
      else throw error;
      return '';
    }
  },
};
