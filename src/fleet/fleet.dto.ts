import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { dtoOf } from '../gateway/dto';
import { httpUrl, plainName, slug, time } from '../gateway/fields';
import { pageSchema } from '../gateway/paging';
import { capabilitiesInput, capabilitiesShown } from './capabilities';
import { CONTROLLER_STATES } from './controller.entity';

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0 && !pem.includes('PRIVATE KEY');
  } catch {
    return false;
  }
}

export class ControllerBody extends dtoOf(
  z
    .strictObject({
      url: httpUrl
        .refine((text) => !/[?#]/.test(text), "must be Jenkins' own address, without a query")
        .transform((text) => new URL(text).href.replace(/\/+$/, '')),
      username: plainName.refine((name) => !name.includes(':'), 'must not hold ":"'),
      apiToken: z
        .string()
        .trim()
        .min(1)
        .max(1000)
        .optional()
        .describe('May be left out while the address stays the same.'),
      password: z
        .string()
        .min(1)
        .max(1000)
        .optional()
        .describe('In place of apiToken. It costs Jenkins far more time for each request.'),
      caCertificate: z
        .string()
        .trim()
        .max(100_000)
        .refine(isCertificate, 'must be one or more certificates in PEM form, with no key')
        .nullish(),
      capabilities: capabilitiesInput.prefault({}),
      tenants: z
        .array(slug)
        .min(1, 'must name a tenant, or be null for all')
        .max(1000)
        .transform((names) => [...new Set(names)].sort())
        .nullish()
        .describe('The only tenants whose builds it takes; null for all. Left out, it stays as it is.'),
    })
    .refine((body) => !body.apiToken || !body.password, {
      path: ['password'],
      error: 'stands in place of apiToken; send one of them',
    })
    .meta({
      example: {
        url: 'https://jenkins-1.example.com',
        username: 'scheduler',
        apiToken: 'the API token',
        capabilities: { labels: ['docker'], languages: ['java'], tools: { jdk: ['8', '17'] } },
      },
    }),
) {}

const controller = z.object({
  name: z.string(),
  url: z.string(),
  username: z.string(),
  caCertificate: z.string().nullable(),
  capabilities: capabilitiesShown,
  tenants: z.array(z.string()).nullable().describe('Null for all. Only an operator sees the names of other tenants.'),
  state: z.enum(CONTROLLER_STATES),
  problem: z.string().nullable().describe('Why it is not up.'),
  downSince: time.nullable(),
  drained: z.boolean(),
  paused: z.string().nullable().describe('Set while Jenkins is offline or in quiet-down.'),
  keptOut: z.object({ until: time, reason: z.string() }).nullable(),
  slots: z.number(),
  version: z.string().nullable(),
  plugins: z.record(z.string(), z.string()).nullable(),
  warnings: z.array(z.string()),
  createdAt: time,
});
export class ControllerDto extends dtoOf(controller) {}
export class ControllerPage extends dtoOf(pageSchema(controller)) {}
