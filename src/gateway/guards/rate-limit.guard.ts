import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Settings } from '../../platform/config/settings';
import type { CallerRequest } from '../http/caller';
import { RateLimitStorage } from './rate-limit-storage';
import { Problem } from '../http/problem';

export const overRateLimit = (limit: number, seconds: number): Problem =>
  new Problem(429, 'rate_limited', `This token is over its limit of ${limit} requests a second.`).retryAfter(seconds);

/** One limit for each token, over all routes. Runs after the bearer guard. */
@Injectable()
export class RateLimitGuard implements CanActivate {
  constructor(
    private readonly settings: Settings,
    private readonly rateLimitStorage: RateLimitStorage,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const [{ caller }, reply] = context.getArgs<[CallerRequest, FastifyReply]>();
    const limit = this.settings.env.JSCHED_RATE_LIMIT;
    if (limit === 0 || !caller) return true;
    const key = `token:${caller.tokenId ?? 'admin'}`;
    const { remaining, seconds } = await this.rateLimitStorage.count({ key, limit, windowMs: 1000 });
    if (remaining < 0) throw overRateLimit(limit, seconds);
    void reply.headers({
      'x-ratelimit-limit': limit,
      'x-ratelimit-remaining': remaining,
      'x-ratelimit-reset': seconds,
    });
    return true;
  }
}
