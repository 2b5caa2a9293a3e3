import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { keepBody } from '../../gateway/http/upload';
import { Settings } from '../../platform/config/settings';
import { digest } from '../../platform/crypto/digest';
import { Installation } from '../../platform/database/installation';
import { jenkinsUrlOf, siteUrlOf } from './http/base-url';
import type { JenkinsApiRequest } from './http/jenkins-call';
import { JENKINS_PREFIX } from './http/routed-url';

/** The release of Jenkins whose remote API we follow. */
export const JENKINS_VERSION = '2.568.2';

/** Adds Jenkins' headers to the answer of every request under the prefix, whether it is served or refused. */
@Injectable()
export class JenkinsHeadersHook implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly settings: Settings,
    private readonly installation: Installation,
  ) {}

  onModuleInit(): void {
    this.host.httpAdapter.getInstance<FastifyInstance>().addHook('onRequest', (request, reply, done) => {
      if (request.routeOptions.url?.startsWith(JENKINS_PREFIX)) this.prepare(request, reply);
      done();
    });
  }

  private prepare(request: FastifyRequest, reply: FastifyReply): void {
    const { publicUrl } = this.settings;
    const site = request.headers['x-jenkins-base'] ? `${publicUrl}/` : siteUrlOf(request, publicUrl);
    (request as JenkinsApiRequest).roots = { base: jenkinsUrlOf(request, publicUrl), site };
    keepBody(request);
    void reply.headers({
      'x-jenkins': JENKINS_VERSION,
      // A new session tells a client that the queue's ids have lost their meaning. Ours never do, so it is constant.
      'x-jenkins-session': digest(this.installation.id).slice(0, 8),
      'cache-control': 'no-store',
      'content-security-policy': "sandbox; default-src 'none'",
    });
  }
}
