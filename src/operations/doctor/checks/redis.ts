import type { Redis } from 'ioredis';
import { coerce, lt } from 'semver';
import { messageOf } from '../../../platform/logging/log';
import { RedisFault } from '../../../platform/redis/redis-probe';
import type { CheckReport, DoctorCheck } from '../check';

const GRANT = 'Give the user: ~jsched:* &jsched:* +@all -@dangerous +info';

/** One command of each kind that is used. */
const COMMANDS = [
  'set jsched:k v',
  'sadd jsched:k v',
  'hset jsched:k f v',
  'lpush jsched:k v',
  'zadd jsched:k 0 v',
  'bzpopmin jsched:k 0',
]
  .concat('xadd jsched:k * f v', 'unlink jsched:k', 'scan 0', 'multi', 'publish jsched:k v', 'subscribe jsched:k')
  .map((line) => line.split(' '));

/** A Lua script that asks whether each command would be allowed, and runs none. */
const REFUSED = `local refused = {}
for _, command in ipairs(cjson.decode(ARGV[1])) do
  if not redis.acl_check_cmd(unpack(command)) then table.insert(refused, command[1]) end
end
return refused`;

type Info = Record<string, string | undefined>;

function judge(info: Info, report: CheckReport): void {
  if (info['cluster_enabled'] === '1')
    report.problem('cluster', 'It runs in cluster mode, which is not supported.', 'Use one server, or Sentinel.');
  if (info['role'] !== 'master')
    report.problem('replica', 'It is a replica.', 'Point REDIS_URL at the master, or at its Sentinels.');
  const policy = info['maxmemory_policy'];
  if (policy !== 'noeviction') {
    const message = `maxmemory-policy is ${policy}, so it may drop part of the queue without a word.`;
    report.problem('eviction', message, 'Set maxmemory-policy noeviction.');
  }
  const most = Number(info['maxmemory']);
  if (most > 0 && Number(info['used_memory']) > 0.9 * most) {
    const message = `It uses ${info['used_memory_human']} of ${info['maxmemory_human']}, and dispatch stops when it is full.`;
    report.warning('memory', message, 'Raise maxmemory, or lower JSCHED_QUEUE_THRESHOLD.');
  }
}

async function inspect(client: Redis, report: CheckReport): Promise<string> {
  const lines = (await client.info()).split('\r\n');
  const info = Object.fromEntries(lines.map((line) => line.split(':'))) as Info;
  const server = `Redis ${info['redis_version']}`;
  if (info['redis_mode'] === 'sentinel') {
    report.problem('sentinel', 'It is a Sentinel.', 'Write REDIS_URL as redis+sentinel://host:26379/master.');
    return server;
  }
  judge(info, report);
  if (lt(coerce(info['redis_version']) ?? '0.0.0', '7.0.0')) {
    report.warning('old_version', `${server} is older than any that is tested.`, 'Upgrade to 7 or later.');
    return server;
  }
  const refused = (await client.eval(REFUSED, 0, JSON.stringify(COMMANDS))) as string[];
  if (refused.length > 0)
    report.problem('not_allowed', `The user may not ${refused.join(', ').toUpperCase()} under jsched:*.`, GRANT);
  return `${server}${client.options.tls ? ' over TLS' : ''}; a master that evicts nothing.`;
}

/** Redis' version, its configuration, and our user's rights. */
export const redis: DoctorCheck = {
  name: 'redis',
  async run(context, report) {
    try {
      return await inspect(await context.redis(), report);
    } catch (error) {
      if (error instanceof RedisFault) report.problem('unreachable', `It can't be used: ${error.message}.`, error.cure);
      else if (messageOf(error).startsWith('NOPERM')) report.problem('not_allowed', `${messageOf(error)}.`, GRANT);
      else throw error;
      return '';
    }
  },
};
