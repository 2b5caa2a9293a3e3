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
import { type FileReader, RequestValues } from './request-values';
import { JENKINS_PREFIX } from './routed-url';

/** Marks an HTTP class under /jenkins. Its routes are Jenkins' own, so they are no part of our OpenAPI document. */
export const JenkinsApi = (paths = ['']) =>
  applyDecorators(
    Controller(paths.map((path) => `${JENKINS_PREFIX}/${path}`)),
    ApiExcludeController(),
    UseFilters(JenkinsProblemFilter),
  );

type Declared = Pick<RouteInfo, 'access' | 'anonymous' | 'status'> & {
  /** The route's name in the audit trail, which is that of our own route for the same change. */
  audit?: string;
};

export const JenkinsRoute = ({ audit, ...info }: Declared) =>
  Route({ ...info, id: audit ?? '', summary: '', basic: true, ...(!audit && { audited: false }) });

export const ReadRoute = () => JenkinsRoute({ access: 'viewer' });
/** An address that people open in a browser, which sends no token. */
export const PageRoute = () => JenkinsRoute({ access: 'viewer', anonymous: true });

/** `JenkinsHeadersHook` adds `roots` to every request under the prefix. */
export type JenkinsApiRequest = CallerRequest & { roots: { base: string; site: string } };

const nothing = () => undefined;

/** One request of a Jenkins client. */
export class JenkinsCall {
  private read?: Promise<RequestValues>;
  private largeAnswerSlot?: Promise<() => void>;

  constructor(
    readonly request: JenkinsApiRequest,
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

  /** The user name that came with the token. It is not verified. */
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

  values(readFile?: FileReader): Promise<RequestValues> {
    return (this.read ??= RequestValues.of(this.request, readFile));
  }

  /** Answers `api/json`. */
  async json(bean: BeanValue): Promise<string | Readable> {
    const values = await this.values();
    const tree = values.get('tree')?.trim();
    const depth = parseInput(wholeNumber(-MAX_TREE_DEPTH, MAX_TREE_DEPTH).default(0), values.get('depth'), 'depth');
    const filter = tree ? aboutField('tree', () => parseTree(tree)) : 1 - depth;
    const json = await withResponseSlot(this.reply, async () => {
      try {
        return await new BeanRenderer((bytes) => this.waitIfLarge(bytes)).render(bean, filter);
      } finally {
        // Ends the slot. After a failure, entries that are still being read must not acquire a slot that nothing would
        // release.
        void (this.largeAnswerSlot ??= Promise.resolve(nothing)).then((release) => release(), nothing);
      }
    });
    void this.reply.type('application/json;charset=utf-8');
    return jsonText(json, values.get('pretty') === undefined ? '' : '  ');
  }

  /**
   * Jenkins' answers have no cursor, so they can't be cut into pages. A tenant's answers that are larger than a page
   * are made and sent one at a time.
   */
  waitIfLarge(bytes: number): Promise<unknown> | undefined {
    return bytes > PAGE_BYTES
      ? (this.largeAnswerSlot ??= acquireResponseSlot(this.reply, `large ${this.tenant}`, 1))
      : undefined;
  }

  /** `path` is below Jenkins' root. */
  setLocation(path: string): void {
    void this.reply.header('location', this.base + path);
  }

  /** Redirects a browser to `view` in the dashboard. A program gets 200, unless `find` throws. */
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
  return new JenkinsCall(http.getRequest<JenkinsApiRequest>(), http.getResponse<FastifyReply>());
});
