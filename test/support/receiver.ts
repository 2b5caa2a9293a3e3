import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { onCleanup } from './cleanup';

interface Message {
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  body: { type: string; sequence: number; timestamp: string; data };
}

/** A webhook receiver on loopback. Set `answer` to make it fail or hang. */
export async function startReceiver() {
  const messages: Message[] = [];
  const server = createServer((request, response) => {
    const take = (text: string) => {
      const message = { path: request.url, headers: request.headers, text, body: JSON.parse(text) };
      messages.push(message);
      receiver.answer(response, message);
    };
    // A sender that stops may leave a request unfinished.
    readText(request).then(take, () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => {
    server.closeAllConnections();
    server.close();
  });
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    messages,
    answer: (response: ServerResponse, _message: Message): unknown => response.end(),
    typesOf: (buildId: number) => messages.filter(({ body }) => body.data.id === buildId).map(({ body }) => body.type),
  };
  return receiver;
}
