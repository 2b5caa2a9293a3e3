import { z } from 'zod';
import { priority } from '../http/fields';

const limit = z.int().min(1).max(1_000_000_000).nullable();

export const quotaInput = {
  weight: z.int().min(1).max(1000).describe('Its share of the slots that several tenants wait for.'),
  maxRunning: limit.describe('How many of its builds run at a time, even if slots are free.'),
  maxPriority: priority.describe('The highest priority that it may use.'),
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

export const NO_QUOTA: Quota = { weight: 1, maxRunning: null, maxPriority: 9, backlogLimit: null };
