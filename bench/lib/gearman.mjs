import { spawnSync } from 'node:child_process';
import { freePort, isListening } from '../../rig/net.mjs';

const SUBMIT_JOB_BG = 18;
const JOB_CREATED = 8;
const HEADER_BYTES = 12;

export const hasGearmand = () =>
  !spawnSync('gearmand', ['--version'], { env: { PATH: `${process.env.PATH}:/usr/sbin` } }).error;

/** gearmand with its MySQL queue on the cluster's database server. It stores background jobs only, so those are sent. */
export async function startGearman(cluster, bodyOf) {
  await cluster.sql('CREATE DATABASE gearman');
  const port = await freePort();
  const options = `--listen=127.0.0.1 --port=${port} --log-file=stderr --queue-type=MySQL --mysql-user=root --mysql-db=gearman`;
  const queue = ['--mysql-host=127.0.0.1', `--mysql-port=${cluster.database.port}`];
  const command = ['gearmand', ...options.split(' '), ...queue];
  const child = await cluster.sandbox.startServer('gearmand', command, () => isListening({ host: '127.0.0.1', port }));
  let serial = 0;
  const protocol = {
    ports: [port],
    request() {
      const data = `build\0${String(serial++).padStart(12, '0')}\0${bodyOf()}`;
      const packet = Buffer.from(`\0REQ${'\0'.repeat(8)}${data}`);
      packet.writeUInt32BE(SUBMIT_JOB_BG, 4);
      packet.writeUInt32BE(data.length, 8);
      return packet;
    },
    isAnswered(text) {
      const packet = Buffer.from(text, 'latin1');
      if (packet.length < HEADER_BYTES || packet.length < HEADER_BYTES + packet.readUInt32BE(8)) return false;
      if (packet.readUInt32BE(4) !== JOB_CREATED) throw new Error(`gearmand refused: ${text.slice(HEADER_BYTES)}`);
      return true;
    },
  };
  return { protocol, pids: [child.pid] };
}
