import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { digest } from '../../platform/crypto/digest';
import { Problem } from './problem';

/** What a caller believes about the thing that it saves. A save that states neither is unconditional. */
export interface Precondition {
  /** From `If-Match`: the thing must have one of these etags. */
  etags?: string[];
  /** From `If-None-Match: *`: the thing must not exist yet. */
  mustBeNew?: boolean;
}

export const PRECONDITION_HEADERS = [
  {
    name: 'If-Match',
    required: false,
    description: 'The `etag` that you read. If it has been changed since, the answer is 412 and nothing is saved.',
  },
  { name: 'If-None-Match', required: false, description: 'With `*`, the answer is 412 if it exists already.' },
];

export const Preconditions = createParamDecorator((_: unknown, context): Precondition => {
  const { headers } = context.switchToHttp().getRequest<FastifyRequest>();
  return {
    etags: headers['if-match']?.split(',').map((etag) => etag.replace(/^\s*(W\/)?"?|"?\s*$/g, '')),
    mustBeNew: headers['if-none-match']?.trim() === '*',
  };
});

export const etagShown = z.string().describe('Changes with every edit. Send it as `If-Match` when you save.');

/** `fields` are all that a save can change. */
export const etagOf = (...fields: unknown[]): string => digest(...fields);

/** `etag` is null if the thing doesn't exist. Call it under the lock that the save holds. */
export function checkPrecondition({ etags, mustBeNew }: Precondition, etag: string | null, what: string): void {
  if (mustBeNew && etag !== null) throw new Problem(412, 'exists', `${what} exists already. Nothing was saved.`);
  if (!etags || (etag !== null && (etags.includes(etag) || etags.includes('*')))) return;
  const change = etag === null ? 'has been removed' : 'has been changed';
  throw new Problem(412, 'stale', `${what} ${change} since you read it. Nothing was saved: read it again.`);
}
