import type { Cause } from '../../builds/lifecycle/cause';
import type { Caller } from '../../gateway/http/caller';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { StartTerms } from '../../jobs/node-fit';
import type { ParameterValues } from '../../jobs/parameters';
import type { SubmitBody } from './submission.dto';

/** What a rebuild takes from the earlier build, beside the values that were submitted for that build. */
export interface InheritedParameters {
  /** The earlier build's values for the parameters that its caller left out. */
  defaults: ParameterValues;
  /** Which of the submitted values were passwords. They stay passwords, however the job has changed. */
  passwords: string[];
}

/** A request for a build, from the API or a trigger, on its way to being stored. */
export interface Submission {
  /** A trigger has no role. */
  caller: Pick<Caller, 'tenant' | 'name'> & Partial<Pick<Caller, 'role'>>;
  body: SubmitBody;
  requestId: string;
  /** Unique among builds, so that storing the submission again makes no second build. */
  requestKey: string;
  /** Tells a repeated request from another with the same Idempotency-Key. Null without such a key. */
  requestDigest: string | null;
  rebuildOf: number | null;
  cause?: Cause;
  inherited?: InheritedParameters;
  originAt?: Date;
  start?: StartTerms;
  /**
   * The database was restored, and this trigger may already have made a build in the time that was lost. If the job has
   * `onLoss: never`, the new build is held for a person to decide.
   */
  mayRepeat?: boolean;
}

/** A text that is equal for bodies that differ only in the order of their keys, or in stating the usual priority. */
export const canonicalBody = (body: SubmitBody, rebuildOf: number | null): string =>
  JSON.stringify(
    [{ ...body, priority: body.priority ?? 5, job: jobNameKey(body.job) }, rebuildOf],
    (_, value: unknown) =>
      value && typeof value === 'object' && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
  );
