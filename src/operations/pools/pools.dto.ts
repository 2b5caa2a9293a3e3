import { z } from 'zod';
import { capabilitiesInput, capabilitiesShown } from '../../fleet/capabilities/capabilities';
import { tenantsInput } from '../../fleet/controllers/controllers.dto';
import { dtoOf } from '../../gateway/http/dto';
import { duration, time } from '../../gateway/http/fields';
import { pageSchema } from '../../gateway/http/paging';
import { etagShown } from '../../gateway/http/precondition';
import { templateInput } from './kubernetes/pod-template';
import { DNS_LABEL } from './pool-settings';

export const POD_STATES = ['starting', 'idle', 'busy', 'unavailable', 'draining', 'leaving'] as const;

const pods = z.int().min(0).max(1000);

const spec = z
  .strictObject({
    template: templateInput.describe('A pod, or its metadata and spec: an object, or YAML text.'),
    capabilities: capabilitiesInput.prefault({}).describe('What its controllers are stated to have.'),
    tenants: tenantsInput
      .nullable()
      .default(null)
      .describe('The only tenants whose builds it takes; null for those that share.'),
    executors: z.int().min(1).max(1000).default(2).describe('How many a pod is taken to have until one has joined.'),
    min: pods.default(0).describe('The least pods.'),
    spare: pods.default(0).describe('Pods that are kept without builds.'),
    max: pods.describe('The most pods. 0 drains and removes all.'),
    idleTimeout: duration.default(600).describe('A pod that is not needed goes after this long without a build.'),
    startTimeout: duration.default(600).describe('A pod is given up if its controller is not up for this long.'),
    acceptArtifactLoss: z
      .boolean()
      .default(false)
      .describe(
        "Without an artifact store, a build's artifacts go with its pod, and the pool is refused unless this is set.",
      ),
  })
  .superRefine((given, context) => {
    for (const field of ['min', 'spare'] as const)
      if (given.max > 0 && given[field] > given.max)
        context.addIssue({ code: 'custom', path: [field], message: `is above max, which is ${given.max}` });
  });

export type PoolSpec = z.output<typeof spec>;

export class PoolBody extends dtoOf(
  spec.meta({
    example: {
      template: { spec: { containers: [{ name: 'jenkins', image: 'registry.example.com/jenkins-java:1' }] } },
      capabilities: { labels: ['linux'], tools: { jdk: ['17'] } },
      spare: 1,
      max: 10,
    },
  }),
) {}

const NAME = 'must be at most 40 letters, digits and "-", and begin and end with a letter or digit';
export class PoolPath extends dtoOf(
  z.object({ name: z.string().trim().toLowerCase().max(40, { error: NAME, abort: true }).regex(DNS_LABEL, NAME) }),
) {}

const pool = z.object({
  name: z.string(),
  template: z.record(z.string(), z.unknown()).nullable().describe('Only an operator sees it.'),
  capabilities: capabilitiesShown,
  tenants: z
    .array(z.string())
    .nullable()
    .describe('Null for those that share. Only an operator sees the names of other tenants.'),
  executors: z.number(),
  min: z.number(),
  spare: z.number(),
  max: z.number(),
  idleTimeout: z.number().describe('In seconds.'),
  startTimeout: z.number().describe('In seconds.'),
  acceptArtifactLoss: z.boolean(),
  closing: z.boolean().describe('It was deleted, and goes with its last pod.'),
  problem: z.string().nullable().describe("Why it can't start pods."),
  retryAt: time.nullable().describe('When it may try another, after one has failed.'),
  warnings: z.array(z.string()),
  pods: z.array(
    z.object({
      name: z.string(),
      controller: z.string().describe('The name under which it joins the fleet.'),
      state: z.enum(POD_STATES),
      note: z.string().nullable(),
      outdated: z.boolean().describe('It is of an earlier template, and will be replaced.'),
      createdAt: time,
      readyAt: time.nullable(),
    }),
  ),
  createdAt: time,
  etag: etagShown,
});
export class PoolDto extends dtoOf(pool) {}
export class PoolPage extends dtoOf(pageSchema(pool)) {}
