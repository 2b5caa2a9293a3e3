import { z } from 'zod';
import { jenkinsResult, runDetails } from '../../jenkins/client/run-details';

const plainCause = z.discriminatedUnion('type', [
  z.object({ type: z.literal('timer') }),
  z.object({ type: z.literal('push') }),
  z.object({ type: z.literal('user'), name: z.string().min(1).max(255) }),
]);

/** A build of the Jenkins that a job is cut over from. */
export const sourceBuild = z.object({
  number: z.int().min(1).max(2_000_000_000),
  result: jenkinsResult,
  details: runDetails.extend({
    url: z.url({ protocol: /^https?$/ }),
    parameters: z.record(z.string(), z.union([z.string(), z.boolean()])),
    causes: z.array(plainCause),
  }),
});
export type SourceBuild = z.infer<typeof sourceBuild>;
