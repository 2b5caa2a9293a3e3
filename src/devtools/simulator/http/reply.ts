import { randomUUID } from 'node:crypto';
import { escapeXml } from '../config/xml';

/* The simulator's HTTP responses. */

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body?: string | Buffer;
  /** Whether to add `X-Jenkins` and `X-Jenkins-Session`. Jenkins sends them with JSON and its own pages only. */
  identified?: boolean;
  /** What a Jenkins that has no 404 page of its own sends instead. */
  withoutNotFoundPage?: Reply;
}

/** Thrown to end a request with this reply. */
export class ReplyError extends Error {
  constructor(readonly reply: Reply) {
    super(`HTTP ${reply.status}`);
  }
}

export const JSON_TYPE = 'application/json;charset=utf-8';
export const TEXT_TYPE = 'text/plain;charset=utf-8';

export const empty = (status = 200): Reply => ({ status, headers: {} });
export const redirect = (location: string, status = 302): Reply => ({ status, headers: { Location: location } });

export function content(type: string, body: string | Buffer, headers = {}): Reply {
  return { status: 200, headers: { 'Content-Type': type, ...headers }, body };
}

function html(status: number, message: string, charset: string, headers: Record<string, string>): Reply {
  const body = `<!DOCTYPE html><html><body><p>${escapeXml(message)}</p><!-- A simulated Jenkins --></body></html>`;
  return { ...content(`text/html;charset=${charset}`, body, headers), status };
}

export function page(status: number, message: string, headers = {}): Reply {
  return { ...html(status, message, 'utf-8', headers), identified: true };
}

/** A page of the servlet container, or of a proxy in front of it. */
export function containerPage(status: number, message: string, headers = {}): Reply {
  return html(status, `Error ${status} ${message}`, 'iso-8859-1', headers);
}

export function startingPage(): Reply {
  const message = 'Jenkins is getting ready to work Your browser will reload automatically when Jenkins is ready.';
  return html(503, `Starting Jenkins ${message}`, 'utf-8', {});
}

export const notFound = (): Reply => ({
  ...page(404, 'Oops! Not Found This page may not exist, or you may not have permission to see it.'),
  withoutNotFoundPage: containerPage(404, 'Not Found'),
});

export const oops = (status = 500) =>
  page(status, `Oops! A problem occurred while processing the request Logging ID=${randomUUID()}`);

export function failure(message: string): Reply {
  return page(400, `Error ${message}`, { 'X-Error': message.replace(/[^ -~]/g, ' ') });
}
