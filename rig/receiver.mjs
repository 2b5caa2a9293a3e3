import { text as readText } from 'node:stream/consumers';
import { startHttpServer } from './net.mjs';

/** A webhook receiver on loopback. `take` gets each `{path, headers, text, body}`, and the response that it must end. */
export const startReceiver = (take) =>
  startHttpServer((request, response) => {
    readText(request).then(
      (text) => take({ path: request.url, headers: request.headers, text, body: JSON.parse(text) }, response),
      // A sender that stops may leave a request unfinished.
      () => response.destroy(),
    );
  });
