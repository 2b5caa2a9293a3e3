import { once } from 'node:events';
import { get } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import Fastify from 'fastify';
import { until } from '../../../test/support/until';
import { RESPONSES_AT_ONCE, withResponseSlot } from './response-limiter';
import { jsonText } from './streamed-responses';

describe('a long answer', () => {
  const long = 'a "line"\n构建'.repeat(10_000);
  const item = { _class: undefined, long, none: null, lists: [[], {}, [long, undefined, { at: 1 }]], 'a"b': true };

  it.each(['', '  '])('is the text of JSON.stringify with the indent "%s", as a stream', async (indent) => {
    const value = { items: Array(5).fill(item), next: undefined };
    const answer = jsonText(value, indent);
    expect(answer).toBeInstanceOf(Readable);
    expect(await text(answer as Readable)).toBe(JSON.stringify(value, null, indent));
  });

  it("is not made while its token's earlier ones are unread, and holds up no other token's", async () => {
    const server = Fastify({ forceCloseConnections: true });
    const [asked, made] = [[], []];
    server.get<{ Params: { tokenId: string } }>('/:tokenId', (request, reply) => {
      Object.assign(request, { caller: request.params });
      asked.push(request.params.tokenId);
      return withResponseSlot(reply, async () => {
        made.push(request.params.tokenId);
        return Readable.from(endless());
      });
    });
    const url = await server.listen({ host: '127.0.0.1', port: 0 });
    const ask = (token: string) => get(`${url}/${token}`, () => undefined).on('error', () => undefined);
    try {
      const unread = Array.from({ length: RESPONSES_AT_ONCE }, () => ask('slow'));
      await Promise.all(unread.map((request) => once(request, 'response')));
      const next = ask('slow');
      await until(() => asked.length > RESPONSES_AT_ONCE);
      await once(ask('other'), 'response');
      expect(made.slice(RESPONSES_AT_ONCE)).toEqual(['other']);
      unread[0].destroy();
      await once(next, 'response');
    } finally {
      await server.close();
    }
  });
});

function* endless() {
  for (;;) yield Buffer.alloc(65_536);
}
