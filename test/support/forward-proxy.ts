import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, isListening } from '../../rig/net.mjs';
import { newSandbox } from './cleanup';

/** An address of loopback that, unlike 127.0.0.1, is reached through a proxy. */
export const OUTSIDE = '127.0.0.2';

/** A Tinyproxy that asks for a password, with further `lines` of its configuration. */
export async function startForwardProxy(lines: string[] = []) {
  const [sandbox, port] = [newSandbox(), await freePort()];
  const [file, log] = [join(sandbox.folder, 'tinyproxy.conf'), join(sandbox.folder, 'tinyproxy.log')];
  const always = [`Port ${port}`, 'Listen 127.0.0.1', 'BasicAuth me hunter2', `LogFile "${log}"`, 'LogLevel Connect'];
  writeFileSync(file, [...always, 'Timeout 60', ...lines, ''].join('\n'));
  await sandbox.startServer('tinyproxy', ['tinyproxy', '-d', '-c', file], () =>
    isListening({ host: '127.0.0.1', port }),
  );
  return {
    url: `http://me:hunter2@127.0.0.1:${port}`,
    /** Each `host:port` to which a tunnel was asked for, once. */
    asked: () => [...new Set(readFileSync(log, 'utf8').match(/(?<=CONNECT )\S+:\d+/g))],
  };
}
