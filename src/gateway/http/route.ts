import { applyDecorators, HttpCode, SetMetadata, type Type, UseInterceptors } from '@nestjs/common';
import { ApiBearerAuth, ApiExtension, ApiHeader, ApiOperation, ApiResponse, getSchemaPath } from '@nestjs/swagger';
import { z } from 'zod';
import { ACCESS, type Access } from './access';
import { AuditInterceptor } from './audit-recorder';
import type { Caller } from './caller';
import { PRECONDITION_HEADERS } from './precondition';
import { Problem, ProblemDto } from './problem';
import { ResponseLimitInterceptor } from './response-limiter';

/** Whether such a route acts in the caller's tenant, and not on the fleet. */
export const isForTenants = (access: Access | 'open'): boolean =>
  ['token', 'viewer', 'submitter', 'admin'].includes(access);

export function checkAccess(caller: Caller, access: Access): void {
  const { who, allows } = ACCESS[access];
  if (allows(caller)) return;
  const yours = caller.pod ? 'is that of a pod' : `has the role ${caller.role} in "${caller.tenant}"`;
  throw new Problem(403, 'forbidden', `This needs ${who}. Yours ${yours}.`);
}

export interface RouteInfo {
  /** Names the operation in the OpenAPI document and in the audit trail, as `job.save`. */
  id: string;
  access: Access | 'open';
  summary: string;
  /** Sentences for the description, after who may call. */
  note?: string;
  status?: number;
  /** The answer's DTO, or its media type. */
  answers?: Type | string;
  /** The list comes from a controller. It is exempt from the limit on responses at once, so that a slow controller delays no other's list. */
  asksController?: true;
  /** Every route but a GET is audited, unless it says otherwise. */
  audited?: false;
  /** The `name` in its path is a tenant, in whose trail it is audited. */
  aboutTenant?: true;
  /** It takes `If-Match` and `If-None-Match`, which its handler reads with `@Expecting()`. */
  conditional?: true;
  /** The token may also come as the password of Basic authentication. */
  basic?: true;
  /** A request with no Authorization header gets through, without a caller. */
  anonymous?: true;
}

const TENANT_HEADER = {
  name: 'X-Tenant',
  required: false,
  description: 'The tenant in which an admin of "default" acts.',
};

export const ROUTE = 'jsched:route';

function isList(answers: RouteInfo['answers']): boolean {
  const { schema } = (answers ?? {}) as { schema?: unknown };
  return schema instanceof z.ZodObject && 'items' in schema.shape;
}

/** Declares who may call a route, and describes it. The guard refuses a route without one. */
export function Route(info: RouteInfo) {
  const { id, access, summary, note, status = 200, answers } = info;
  const content =
    typeof answers === 'string' ? { content: { [answers]: { schema: { type: 'string' } } } } : { type: answers };
  return applyDecorators(
    SetMetadata(ROUTE, info),
    HttpCode(status),
    ...(info.audited === false ? [] : [UseInterceptors(AuditInterceptor)]),
    ...(isList(answers) && !info.asksController ? [UseInterceptors(ResponseLimitInterceptor)] : []),
    ApiOperation({
      operationId: id,
      summary,
      description: `Needs ${access === 'open' ? 'no token' : ACCESS[access].who}.${note ? ` ${note}` : ''}`,
    }),
    ApiExtension('x-access', access),
    ApiResponse({ status, description: 'Done.', ...content }),
    ApiResponse({
      status: 'default',
      description: 'A problem.',
      content: { 'application/problem+json': { schema: { $ref: getSchemaPath(ProblemDto) } } },
    }),
    ...(info.conditional ? PRECONDITION_HEADERS.map((header) => ApiHeader(header)) : []),
    ...(access === 'open' ? [] : [ApiBearerAuth()]),
    ...(isForTenants(access) ? [ApiHeader(TENANT_HEADER)] : []),
  );
}
