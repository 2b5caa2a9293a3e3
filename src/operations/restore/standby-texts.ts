import type { StandbyState } from './standby-state';

const TAKE_OVER = '"jsched standby take-over"';

/** The words for each state, as shown by waiting builds, the alert, the log and the doctor. A reason names no controller, as every tenant reads it. */
export const STANDBY_TEXTS: Record<StandbyState, { reason: string; cure: string }> = {
  watching: {
    reason: 'its database was restored, and it is watching whether another installation still drives the controllers',
    cure: `Wait: it goes on by itself if none does. If you know that the old installation is gone, ${TAKE_OVER} ends the wait.`,
  },
  unsure: {
    reason: 'its database was restored, and no controller can show whether another installation still drives it',
    cure: `If this is a copy, leave it so. If the old installation is gone, run ${TAKE_OVER}.`,
  },
  copy: {
    reason: 'another installation with the same data drives the controllers',
    cure: `If this is a copy, leave it so. To put it in the other's place, stop that one and run ${TAKE_OVER}.`,
  },
  moved: {
    reason: 'its database is in another place than before, and no controller has shown yet that it is not a copy',
    cure: `It goes on by itself once a controller shows that. If none can answer, and this is no copy, run ${TAKE_OVER}.`,
  },
};
