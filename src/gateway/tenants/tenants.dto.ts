import { z } from 'zod';
import { ROLES } from '../http/access';
import { dtoOf } from '../http/dto';
import { duration, instant, plainName, slug, time } from '../http/fields';
import { pageSchema } from '../http/paging';
import { etagShown } from '../http/precondition';
import { NO_QUOTA, quotaInput, quotaShown } from './quota';

export class TenantPath extends dtoOf(z.object({ name: slug })) {}

const onLoss = z
  .enum(['rerun', 'never'])
  .nullable()
  .describe(
    'For its new jobs that state none. With null it is `never` through /jenkins and in an import, and else `rerun`.',
  );

const groups = z
  .array(plainName.refine((name) => !name.includes(','), 'must not hold a comma'))
  .max(50)
  .default([])
  .describe('It may answer the input steps whose `submitter:` names one of these.');

const shared = z
  .boolean()
  .describe(
    "Its builds may run on the controllers and pools that name no tenants, where all that share can read one another's secrets. False for a new tenant.",
  );

/** What a tenant has unless it is given something else. It is also enabled, and doesn't share. */
export const TENANT_DEFAULTS = { description: '', ...NO_QUOTA, onLoss: null };

export class TenantBody extends dtoOf(
  z
    .strictObject({
      description: z.string().max(1000),
      disabled: z.boolean().describe('Its tokens are refused. Builds already accepted still run.'),
      shared,
      ...quotaInput,
      onLoss,
    })
    .partial()
    .meta({ example: { description: 'The payments team', shared: false, weight: 2 } }),
) {}

const tenant = z.object({
  name: z.string(),
  description: z.string(),
  disabled: z.boolean(),
  shared,
  sharingConfirmed: z.boolean().describe('False from the upgrade that brought `shared`, until a save states that.'),
  ...quotaShown.shape,
  onLoss,
  createdAt: time,
  etag: etagShown,
});
export class TenantDto extends dtoOf(tenant) {}
export class TenantPage extends dtoOf(pageSchema(tenant)) {}

const expiry = {
  expiresAt: instant.optional(),
  expiresIn: duration.optional().describe('Seconds from now, or a duration such as "90d".'),
};

const controllers = z
  .int()
  .min(0)
  .max(100_000)
  .optional()
  .describe('For an enrolment token: how many controllers it admits; one by default. Further ones wait for approval.');

export class TokenBody extends dtoOf(
  z
    .strictObject({ name: plainName, role: z.enum(ROLES), groups, controllers, ...expiry })
    .meta({ example: { name: 'release-system', role: 'submitter', expiresIn: '90d' } }),
) {}
export class ExpiryBody extends dtoOf(z.strictObject(expiry).meta({ example: { expiresIn: '1h' } })) {}

const token = z.object({
  id: z.number(),
  tenant: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  groups: z.array(z.string()),
  controllers: z.number().nullable().describe('How many it admits. Null unless it is an enrolment token.'),
  admitted: z.number().nullable().describe('How many of those admissions are used.'),
  state: z.enum(['active', 'expired', 'revoked']),
  createdAt: time,
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
});
export class TokenDto extends dtoOf(token) {}
export class NewTokenDto extends dtoOf(token.extend({ token: z.string().describe('Shown only here.') })) {}
export class TokenPage extends dtoOf(pageSchema(token)) {}

export class CallerDto extends dtoOf(
  z.object({
    name: z.string(),
    tenant: z.string(),
    role: z.enum(ROLES),
    groups: z.array(z.string()),
    operator: z.boolean(),
    tokenId: z.number().nullable(),
    demo: z.boolean().describe('This is `jsched demo`, whose controllers and history are simulated.'),
  }),
) {}
