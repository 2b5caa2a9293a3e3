import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import ipaddr from 'ipaddr.js';
import { onCleanup, temporaryFolder } from './cleanup';

const HEADER_BYTES = 12;
const BYTES_BY_TYPE = { 1: 4, 28: 16 };
const [FOUND, UNKNOWN] = [0x8180, 0x8183];

function questionIn(query: Buffer) {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (; query[at] > 0; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
  return { name: labels.join('.').toLowerCase(), type: query.readUInt16BE(at + 1), end: at + 5 };
}

/**
 * A name server on loopback, with the addresses in `records`. It never answers for a name under `.silent.test`.
 * `sources` makes a `NameLookup` use it and the given files, and nothing of the machine's.
 */
export async function startNameServer(records: Record<string, string[]>, { hosts = '', resolver = '' } = {}) {
  const asked = new Set<string>();
  const socket = createSocket('udp4').on('message', (query, from) => {
    const { name, type, end } = questionIn(query);
    asked.add(name);
    if (name.endsWith('.silent.test')) return;
    const answers = (records[name] ?? [])
      .map((address) => ipaddr.parse(address).toByteArray())
      .filter(({ length }) => length === BYTES_BY_TYPE[type])
      // The question's name, the type, the class, no time to live, and the address.
      .map((bytes) => Buffer.from([0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 0, 0, bytes.length, ...bytes]));
    const header = Buffer.alloc(HEADER_BYTES);
    for (const [index, value] of [query.readUInt16BE(), records[name] ? FOUND : UNKNOWN, 1, answers.length].entries())
      header.writeUInt16BE(value, 2 * index);
    socket.send([header, query.subarray(HEADER_BYTES, end), ...answers], from.port, from.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onCleanup(() => void socket.close());
  const folder = await temporaryFolder();
  const [hostsFile, resolverFile] = [join(folder, 'hosts'), join(folder, 'resolv.conf')];
  await Promise.all([writeFile(hostsFile, hosts), writeFile(resolverFile, `search .\n${resolver}`)]);
  return { asked, records, sources: { hostsFile, resolverFile, servers: [`127.0.0.1:${socket.address().port}`] } };
}
