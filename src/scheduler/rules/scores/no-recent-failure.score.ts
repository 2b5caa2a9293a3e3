import { ALL_JOBS } from '../../../fleet/controllers/controller.entity';
import type { Score } from '../rule';

const REMEMBERED_MS = 600_000;

/** A controller that lately failed to start a build, and has started none since, is the last choice. */
export const noRecentFailureScore: Score = {
  rate: ({ controller }, { version }, { now }) =>
    Number(
      !controller.backoffs.some(
        ({ versionId, until }) => [version.id, ALL_JOBS].includes(versionId) && now - until.getTime() < REMEMBERED_MS,
      ),
    ),
  explanation: 'had not failed to start a build lately',
};
