import { z } from 'zod';
import { time } from '../../gateway/http/fields';
import { BUILD_RESULTS } from './status';

export const GIT_PROVIDERS = ['GitHub', 'GitLab', 'Gitea', 'Gitee'] as const;

const push = z.object({
  provider: z.enum(GIT_PROVIDERS),
  repository: z.string().describe('As the job spells it.'),
  ref: z.string(),
  commit: z.string(),
  pusher: z.string().nullable(),
  delivery: z.string().nullable().describe("The provider's id for its request."),
});
export type PushCause = z.infer<typeof push>;

const revision = z.object({ ref: z.string(), commit: z.string() });
export type PassedRevision = z.infer<typeof revision>;

export const causeShown = z.object({
  type: z.enum(['api', 'rebuild', 'timer', 'push', 'upstream', 'parent']),
  message: z.string(),
  tick: time.optional().describe('The minute for which a timer fired.'),
  push: push.optional().describe('The push that it builds. A rebuild keeps it.'),
  remote: z
    .object({ address: z.string(), note: z.string().nullable() })
    .optional()
    .describe("It came with the job's trigger token, through /jenkins."),
  upstream: z.object({ id: z.number(), job: z.string(), number: z.number(), status: z.enum(BUILD_RESULTS) }).optional(),
  parent: z
    .object({ id: z.number(), job: z.string(), number: z.number() })
    .optional()
    .describe('The build whose step made it.'),
  revision: revision.optional().describe('The git commit that its parent passed on. A rebuild keeps it.'),
});
export type CauseShown = z.infer<typeof causeShown>;

/** As `builds.cause` holds it, with one of `tick`, `push`, `remote`, `upstream` and `parent`. */
export type Cause = Omit<CauseShown, 'type' | 'message'>;

export const readCause = ({ cause }: { cause: string | null }): Cause => JSON.parse(cause ?? '{}') as Cause;

interface CauseColumns {
  cause: string | null;
  rebuildOf: number | null;
  submittedBy: string;
}

export function describeCause({
  tick,
  push: pushed,
  remote,
  upstream,
  parent,
}: Cause): Pick<CauseShown, 'type' | 'message'> | null {
  if (tick) return { type: 'timer', message: `timer, for ${tick.slice(0, 16)}Z` };
  if (upstream) return { type: 'upstream', message: `${upstream.job} #${upstream.number} ${upstream.status}` };
  if (parent) return { type: 'parent', message: `a step of ${parent.job} #${parent.number}` };
  if (remote)
    return { type: 'api', message: `remote trigger from ${remote.address}${remote.note ? `: ${remote.note}` : ''}` };
  if (!pushed) return null;
  const { commit, ref, pusher } = pushed;
  const name = ref.replace(/^refs\/(heads|tags)\//, '');
  return { type: 'push', message: `push of ${commit.slice(0, 8)} to ${name}${pusher ? ` by ${pusher}` : ''}` };
}

export function showCause(build: CauseColumns): CauseShown {
  const { rebuildOf, submittedBy } = build;
  const cause = readCause(build);
  if (rebuildOf) return { type: 'rebuild', message: `rebuild of build ${rebuildOf} by ${submittedBy}`, ...cause };
  return { ...(describeCause(cause) ?? { type: 'api', message: `submitted by ${submittedBy}` }), ...cause };
}
