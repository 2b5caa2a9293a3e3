import type { Readable } from 'node:stream';
import { applyDecorators, Controller, createParamDecorator, UseFilters } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { basicCredentials } from '../../../gateway/http/basic-credentials';
import type { Caller, CallerRequest } from '../../../gateway/http/caller';
import { aboutField, plainName, wholeNumber } from '../../../gateway/http/fields';
import { PAGE_BYTES } from '../../../gateway/http/paging';
import { Problem } from '../../../gateway/http/problem';
import { acquireResponseSlot, withResponseSlot } from '../../../gateway/http/response-limiter';
import { Route, type RouteInfo } from '../../../gateway/http/route';
import { jsonText } from '../../../gateway/http/streamed-responses';
import { parseInput } from '../../../gateway/http/validation.pipe';
import { MAX_TREE_DEPTH, parseTree } from '../../../jenkins/syntax/api-tree';
import { BeanRenderer, type BeanValue } from '../beans/bean';
import { JenkinsProblemFilter } from './jenkins-problem.filter';
import { RequestValues } from './request-values';
import { JENKINS_PREFIX } from './routed-url';

/** Its routes are Jenkins' own, so they are no part of our OpenAPI document. */
export const JenkinsApi = (paths = ['']) =>
  applyDecorators(
    Controller(paths.map((path) => `${JENKINS_PREFIX}/${path}`)),
    ApiExcludeController(),
    UseFilters(JenkinsProblemFilter),
  );

type Declared = Pick<RouteInfo, 'access' | 'anonymous' | 'status'> & {
  /** Its name in the audit trail, which is that of our own route for the same change. */
  audit?: string;
};

export const JenkinsRoute = ({ audit, ...info }: Declared) =>
  Route({ ...info, id: audit ?? '', summary: '', basic: true, ...(!audit && { audited: false }) });

export const ReadRoute = () => JenkinsRoute({ access: 'viewer' });
/** An address that people open in a browser, which sends no token. */
export const PageRoute = () => JenkinsRoute({ access: 'viewer', anonymous: true });

/** `Preface` adds these to every request under the prefix. */
export type JenkinsRequest = CallerRequest & { roots: { base: string; site: string } };

const nothing = () => undefined;

/** One request of a Jenkins client. */
export class JenkinsCall {
  private read?: Promise<RequestValues>;
  private largeTurn?: Promise<() => void>;

  constructor(
    readonly request: JenkinsRequest,
    readonly reply: FastifyReply,
  ) {}

  /** Jenkins' root, with a last slash. */
  get base(): string {
    return this.request.roots.base;
  }

  get caller(): Caller {
    const { caller } = this.request;
    if (!caller) throw new Problem(401, 'unauthorized', 'Send a token as the password of Basic authentication.');
    return caller;
  }

  get tenant(): string {
    return this.caller.tenant;
  }

  /** The name that came with the token. Nothing vouches for it. */
  get user(): string | null {
    const { user, token } = basicCredentials(this.request.headers.authorization) ?? {};
    return user === token ? null : (plainName.safeParse(user).data ?? null);
  }

  param(name: string): string {
    return (this.request.params as Record<string, string>)[name] ?? '';
  }

  /** The full name of the job or folder in the path. The root's is empty. */
  get name(): string {
    return this.param('name').normalize('NFC');
  }

  values(): Promise<RequestValues> {
    return (this.read ??= RequestValues.of(this.request));
  }

  /** Answers `api/json`. */
  async json(bean: BeanValue): Promise<string | Readable> {
    const values = await this.values();
    const tree = values.get('tree')?.trim();
    const depth = parseInput(wholeNumber(-MAX_TREE_DEPTH, MAX_TREE_DEPTH).default(0), values.get('depth'), 'depth');
    const filter = tree ? aboutField('tree', () => parseTree(tree)) : 1 - depth;
    const json = await withResponseSlot(this.reply, async () => {
      try {
        return await new BeanRenderer((bytes) => this.makeRoom(bytes)).render(bean, filter);
      } finally {
        // Entries that are still being read after a failure take no turn that nothing would end.
        void (this.largeTurn ??= Promise.resolve(nothing)).then((made) => made(), nothing);
      }
    });
    void this.reply.type('application/json;charset=utf-8');
    return jsonText(json, values.get('pretty') === undefined ? '' : '  ');
  }

  /** These answers have no cursor, and can't be cut. A tenant's that are larger than a page are made and read one at a time. */
  makeRoom(bytes: number): Promise<unknown> | undefined {
    return bytes > PAGE_BYTES
      ? (this.largeTurn ??= acquireResponseSlot(this.reply, `large ${this.tenant}`, 1))
      : undefined;
  }

  /** `path` is below Jenkins' root. */
  setLocation(path: string): void {
    void this.reply.header('location', this.base + path);
  }

  /** Sends a browser on to `view` in the dashboard. A program gets 200 if `find` finds the thing. */
  async answerPage(view: string, find: () => Promise<unknown>): Promise<string> {
    const url = this.request.roots.site + view;
    if (!this.request.caller && this.request.headers.accept?.includes('text/html'))
      void this.reply.status(302).header('location', url);
    else await find();
    return `Jenkins Scheduler shows this at ${url}\n`;
  }
}

export const CurrentCall = createParamDecorator((_: unknown, context) => {
  const http = context.switchToHttp();
  return new JenkinsCall(http.getRequest<JenkinsRequest>(), http.getResponse<FastifyReply>());
});
