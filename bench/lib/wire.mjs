// The least that a client can be, so that the load generator leaves the machine to the servers.
import { once } from 'node:events';
import { connect } from 'node:net';
import { quantile } from './figures.mjs';

/**
 * Each connection sends its next request when the last is answered. A protocol has `ports`, makes a `request()`, and
 * says whether the bytes so far are a whole answer; it throws for one that isn't an acceptance.
 */
export async function load(protocol, connections, seconds) {
  const times = [];
  const began = performance.now();
  const caller = async (_, index) => {
    const port = protocol.ports[index % protocol.ports.length];
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    let [sentAt, received, over] = [0, '', false];
    const send = () => {
      [sentAt, received] = [performance.now(), ''];
      over = sentAt - began >= seconds * 1000;
      if (over) socket.destroy();
      else socket.write(protocol.request());
    };
    socket.on('connect', send).on('data', (bytes) => {
      received += bytes.toString('latin1');
      try {
        if (!protocol.isAnswered(received)) return;
      } catch (error) {
        return socket.destroy(error);
      }
      times.push(performance.now() - sentAt);
      send();
    });
    await once(socket, 'close');
    if (!over) throw new Error('the server closed a connection');
  };
  await Promise.all(Array.from({ length: connections }, caller));
  const perSecond = (1000 * times.length) / (performance.now() - began);
  return { count: times.length, perSecond, p50: quantile(times, 0.5), p99: quantile(times, 0.99) };
}

export const schedulerProtocol = (urls, token, bodyOf) => ({
  ports: urls.map((url) => Number(new URL(url).port)),
  request() {
    const body = bodyOf();
    return `POST /api/v1/builds HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
  },
  isAnswered(text) {
    const bodyAt = text.indexOf('\r\n\r\n') + 4;
    if (bodyAt < 4 || text.length < bodyAt + Number(/content-length: (\d+)/i.exec(text)[1])) return false;
    if (!text.startsWith('HTTP/1.1 202')) throw new Error(`a build was refused: ${text.slice(bodyAt)}`);
    return true;
  },
});
