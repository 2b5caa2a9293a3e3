import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { HIDDEN } from '../../platform/text/hidden';
import { type Caller, CurrentCaller } from '../http/caller';
import { dtoOf } from '../http/dto';
import { instant, time } from '../http/fields';
import { idPaging, NEWEST, pageInSteps, pageSchema } from '../http/paging';
import { Route } from '../http/route';
import type { AuditEntry } from './audit-entry.entity';
import { AuditRepository } from './audit.repository';

const filter = z.string().max(600).optional();

class AuditQuery extends dtoOf(
  z.strictObject({
    action: filter.describe('As job.save.'),
    target: filter,
    actor: filter,
    since: instant.optional(),
    ...idPaging,
  }),
) {}

const entry = z.object({
  id: z.number(),
  at: time,
  tenant: z.string(),
  actor: z.string(),
  tokenId: z.number().nullable(),
  action: z.string(),
  target: z.string(),
  details: z.unknown(),
  requestId: z.string(),
  address: z.string(),
});
export class AuditPage extends dtoOf(pageSchema(entry)) {}

/** Where an operator called from, and what operators have noted about the tenant, are not for its own admins. */
function forTenant(row: AuditEntry): AuditEntry {
  const { tenant, actor, action, details } = row;
  return {
    ...row,
    ...(!actor.startsWith(`${tenant}/`) && { address: HIDDEN }),
    ...(action === 'tenant.save' && 'description' in details && { details: { ...details, description: HIDDEN } }),
  };
}

@ApiTags('audit')
@Controller('api/v1/audit')
export class AuditApi {
  constructor(private readonly repository: AuditRepository) {}

  @Get()
  @Route({
    id: 'audit.list',
    access: 'admin',
    summary: 'Who changed what in the tenant, newest first',
    answers: AuditPage,
  })
  async list(
    @CurrentCaller() { tenant, operator }: Caller,
    @Query() { limit, cursor = NEWEST, ...filters }: AuditQuery,
  ): Promise<AuditPage> {
    const page = await pageInSteps<AuditEntry>(
      { limit, step: 50 },
      ({ id }) => id,
      (take, last) => this.repository.listBefore(last?.id ?? cursor, { ...filters, tenant }, take),
    );
    const items = page.items.map((row) => ({ ...(operator ? row : forTenant(row)), at: row.at.toISOString() }));
    return { ...page, items };
  }
}
