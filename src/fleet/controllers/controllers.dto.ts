import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { dtoOf } from '../../gateway/http/dto';
import { durationOr, httpUrl, plainName, slug, time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { etagShown } from '../../gateway/http/precondition';
import { capabilitiesInput, capabilitiesShown } from '../capabilities/capabilities';
import { featureShown } from '../hook/hook-features';
import { partReports } from '../hook/hook-reports';
import { HEALTH_STATES } from './controller.entity';

// Requests and answers of the routes for controllers and their hooks.

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0 && !pem.includes('PRIVATE KEY');
  } catch {
    return false;
  }
}

export const tenantsInput = z
  .array(slug)
  .min(1, 'must name a tenant, or be null for those that share')
  .max(1000)
  .transform((names) => [...new Set(names)].sort());

const jenkinsUrl = httpUrl
  .refine((text) => !/[?#]/.test(text), "must be Jenkins' own address, without a query")
  .transform((text) => new URL(text).href.replace(/\/+$/, ''));

const registration = z.strictObject({
  url: jenkinsUrl,
  username: plainName.refine((name) => !name.includes(':'), 'must not hold ":"'),
  apiToken: z.string().trim().min(1).max(1000).optional().describe('May be left out while the address stays the same.'),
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
  tenants: tenantsInput
    .nullish()
    .describe('The only tenants whose builds it takes; null for those that share. Left out, it stays as it is.'),
  loadHook: z.boolean().optional().describe('False forbids loading the hook into it. Left out, it stays as it is.'),
});

export class ControllerBody extends dtoOf(
  registration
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

const hook = {
  name: plainName,
  key: z.string().min(32).max(200).describe('A secret that the hook made, by which it is known again.'),
  session: z.string().min(1).max(64).describe('Its X-Jenkins-Session.'),
};

export class EnrolBody extends dtoOf(
  registration
    .pick({ url: true, username: true, apiToken: true, capabilities: true })
    .required({ apiToken: true })
    .extend({
      ...hook,
      executors: z.int().min(0).max(100_000),
      parts: partReports
        .optional()
        .describe('By name, null for a part of the hook that runs, or else why it does not.'),
    }),
) {}
export class EnrolledDto extends dtoOf(
  z.object({
    name: z.string().describe('That under which it was registered before, if it was.'),
    note: z.string().nullable().describe('What keeps builds from it.'),
  }),
) {}
export class PushBody extends dtoOf(z.strictObject({ ...hook, event: z.enum(['started', 'ended', 'stopping']) })) {}

export class ApprovalBody extends dtoOf(
  z.strictObject({
    url: jenkinsUrl
      .optional()
      .describe(
        'The address that you approve. Give its `proposedUrl` to move it there; without it, it stays where it is.',
      ),
  }),
) {}

export const drainDeadlineInput = durationOr(0)
  .nullable()
  .default(null)
  .describe('After this long, builds with onLoss: rerun are stopped and run elsewhere. Without it, all may finish.');

export class DrainBody extends dtoOf(
  z
    .strictObject({
      deadline: drainDeadlineInput,
      reason: z.string().trim().min(1).max(1000).nullable().default(null).describe('Waiting builds show it.'),
    })
    .meta({ example: { deadline: '30m', reason: 'a new disk' } }),
) {}

const controller = z.object({
  name: z.string(),
  url: z.string(),
  proposedUrl: z.string().nullable().describe('Another address that its hook reports, which awaits approval.'),
  username: z.string(),
  caCertificate: z.string().nullable(),
  capabilities: capabilitiesShown.describe('What builds are matched against.'),
  stated: capabilitiesShown.describe('What an operator registered. It wins over what is reported.'),
  reported: capabilitiesShown.nullable().describe('What the controller said of itself when it enrolled.'),
  hook: z.boolean().describe('A hook in its init.groovy.d has enrolled it.'),
  loadHook: z.boolean().describe("The scheduler may load the hook into it, if the fleet's `loadHook` allows that too."),
  features: z.array(featureShown).describe("The hook's parts, and whether each runs there."),
  pool: z.string().nullable().describe('The pool that started it.'),
  tenants: z
    .array(z.string())
    .nullable()
    .describe('Null for those that share. Only an operator sees the names of other tenants.'),
  state: z.enum(HEALTH_STATES),
  problem: z.string().nullable().describe('Why it is not up.'),
  downSince: time.nullable(),
  drained: z.boolean().describe('It starts no builds, for want of approval, for a drain or for an operation.'),
  approved: z.boolean(),
  drain: z.object({ by: z.string().nullable(), reason: z.string().nullable(), deadline: time.nullable() }).nullable(),
  operation: z.object({ id: z.number(), kind: z.string() }).nullable(),
  builds: z.number().describe('How many builds of the fleet it has.'),
  otherLoad: z.number().describe('Slots that its own jobs take.'),
  disk: z.object({ free: z.number(), total: z.number(), full: z.boolean(), at: time }).nullable().describe('In bytes.'),
  paused: z.string().nullable().describe('Set while Jenkins is offline or in quiet-down.'),
  keptOut: z.object({ until: time, reason: z.string() }).nullable(),
  slots: z.number(),
  version: z.string().nullable(),
  plugins: z.record(z.string(), z.string()).nullable(),
  warnings: z.array(z.string()),
  createdAt: time,
  etag: etagShown,
});
export class ControllerDto extends dtoOf(controller) {}
export class ControllerPage extends dtoOf(pageSchema(controller)) {}
