import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { startReceiver as start } from '../../rig/receiver.mjs';
import { onCleanup } from './cleanup';

interface Message {
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  body: { type: string; sequence: number; timestamp: string; data };
}

/** A webhook receiver that keeps its messages. Set `answer` to make it fail or hang. */
export async function startReceiver() {
  const messages: Message[] = [];
  const { url, close } = await start((message: Message, response: ServerResponse) => {
    messages.push(message);
    receiver.answer(response, message);
  });
  onCleanup(close);
  const receiver = {
    url,
    messages,
    answer: (response: ServerResponse, _message: Message): unknown => response.end(),
    typesOf: (buildId: number) => messages.filter(({ body }) => body.data.id === buildId).map(({ body }) => body.type),
  };
  return receiver;
}
