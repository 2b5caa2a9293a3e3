import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { until } from '../../chaos/wait.mjs';
import { freePort } from './wire.mjs';

const SUBMIT_JOB_BG = 18;
const JOB_CREATED = 8;
const HEADER_BYTES = 12;

/** gearmand with its MySQL queue on the stand's database server. It stores background jobs only, so those are sent. */
export async function startGearman(stand, bodyOf) {
  await stand.sql('CREATE DATABASE gearman');
  const port = await freePort();
  const options = `--listen=127.0.0.1 --port=${port} --log-file=stderr --queue-type=MySQL --mysql-user=root --mysql-db=gearman`;
  const queue = ['--mysql-host=127.0.0.1', `--mysql-port=${stand.databasePort}`];
  const child = spawn('gearmand', [...options.split(' '), ...queue], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'inherit',
  });
  const exited = once(child, 'exit');
  await until('gearmand to listen', () => once(connect(port, '127.0.0.1').end().resume(), 'close'));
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
  const stop = () => child.kill('SIGKILL') && exited;
  return { protocol, pids: [child.pid], stop };
}
