import { z } from 'zod';
import { priority } from '../gateway/fields';

const limit = z.int().min(1).max(1_000_000_000).nullable().default(null);

export const quotaInput = {
  weight: z.int().min(1).max(1000).default(1).describe('Its share of the slots that several tenants wait for.'),
  maxRunning: limit.describe('How many of its builds run at a time, even if slots are free.'),
  maxPriority: priority.default(9).describe('The highest priority that it may use.'),
  backlogLimit: limit.describe('How many of its builds may wait.'),
};

export const quotaShown = z.object({
  weight: z.number(),
  maxRunning: z.number().nullable(),
  maxPriority: z.number(),
  backlogLimit: z.number().nullable(),
});

/** How much of the fleet a tenant gets. */
export type Quota = z.infer<typeof quotaShown>;
