import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fastifyStatic } from '@fastify/static';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Problem } from '../../gateway/http/problem';
import { sendProblem } from '../../gateway/http/problem.filter';
import { Settings } from '../../platform/config/settings';
import { pageAnswerFor, relativeRootOf } from './page-routing';

/** This path leads to the same folder from `src/` and from `dist/`. */
const BUILT = join(__dirname, '../../../dist/web');

/** The content security policy. The nonce is for the style element in which the component library puts its theme. */
const policy = (nonce: string) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'self'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

/** Serves the built dashboard: its files, and its one page under the address of every view. */
@Injectable()
export class DashboardSite implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const server = this.host.httpAdapter.getInstance<FastifyInstance>();
    void server.register(fastifyStatic, {
      root: join(BUILT, 'assets'),
      prefix: '/assets/',
      decorateReply: false,
      suppressWarning: true,
      index: false,
      preCompressed: true,
      immutable: true,
      maxAge: '365d',
    });
    server.get('/*', (request, reply) => this.answer(request, reply));
  }

  private async answer(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const [path = '/'] = request.url.split('?');
    const answer = pageAnswerFor(path, request.headers.accept?.includes('text/html') ?? false);
    if (!answer) return reply.callNotFound();
    if ('redirect' in answer) return reply.redirect(answer.redirect, 307);
    const page = await readFile(join(BUILT, 'index.html'), 'utf8').catch(() => null);
    if (page === null)
      return sendProblem(new Problem(404, 'not_built', 'The dashboard is not built. Run: npm run build'), reply);
    const nonce = randomBytes(16).toString('base64');
    const head = `<head><base href="${this.rootFor(request, path)}"><meta name="style-nonce" nonce="${nonce}">`;
    return reply
      .status(answer.page)
      .type('text/html; charset=utf-8')
      .headers({
        'cache-control': 'no-store',
        'content-security-policy': policy(nonce),
        'referrer-policy': 'no-referrer',
      })
      .send(page.replace('<head>', () => head));
  }

  /**
   * The page's base URL. It is absolute behind a known proxy, which may pass `/prefix` on as `/`: no relative URL leads
   * from `/prefix` to `/prefix/`.
   */
  private rootFor({ headers }: FastifyRequest, path: string): string {
    const { host, pathname } = new URL(`${this.settings.publicUrl}/`);
    const proxied = pathname !== '/' && [headers.host, headers['x-forwarded-host']].includes(host);
    return proxied ? pathname : relativeRootOf(path);
  }
}
