import { once } from 'node:events';
import { type AddressInfo, connect, createServer as createTcpServer, type Socket } from 'node:net';
import { onCleanup } from './cleanup';

/** A TCP relay in front of a shared store, through which one test can lose it. `url` replaces the store's URL. */
export async function startRelay(storeUrl: string) {
  const target = new URL(storeUrl);
  const path = target.searchParams.get('socket');
  const sockets = new Set<Socket>();
  const server = createTcpServer((client) => {
    if (relay.mode === 'refusing') return client.destroy();
    const store = path ? connect(path) : connect(Number(target.port), target.hostname);
    let dropAnswer = false;
    client.on('data', (bytes) => {
      if (relay.mode !== 'open') return;
      dropAnswer ||= relay.dropsAnswerTo(bytes.toString(), client);
      store.write(relay.rewrite(bytes, client));
    });
    store.on('data', (bytes) => {
      if (dropAnswer && relay.hangsUp) client.destroy();
      if (!dropAnswer && relay.mode === 'open') client.write(bytes);
    });
    for (const [one, other] of [
      [client, store],
      [store, client],
    ]) {
      sockets.add(one);
      one
        .setNoDelay()
        .on('error', () => undefined)
        .on('close', () => other.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(storeUrl);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  url.searchParams.delete('socket');
  const relay = {
    url: url.href,
    mode: 'open',
    dropsAnswerTo: (_sent: string, _connection: object) => false,
    /** Whether a connection whose answer was dropped is closed, or stays open and silent. */
    hangsUp: true,
    rewrite: (sent: Buffer, _connection: object) => sent,
    set(mode: 'open' | 'frozen' | 'refusing') {
      relay.mode = mode;
      if (mode !== 'frozen') for (const socket of sockets) socket.destroy();
    },
  };
  onCleanup(() => {
    relay.set('refusing');
    server.close();
  });
  return relay;
}
