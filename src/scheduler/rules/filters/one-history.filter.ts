import { couldRun } from '../../../jobs/controller-fit';
import { hookUsesOf, missingFeature } from '../../../jobs/feature-fit';
import type { Filter } from '../rule';

/**
 * A job that looks at its earlier builds goes where the hook shows it the fleet's. If no such controller fits, it stays on
 * the one that ran it last, even while that is down: any other would show it another history.
 */
export const oneHistoryFilter: Filter = {
  reason: 'history_elsewhere',
  objection(target, request, snapshot) {
    const uses = hookUsesOf(request.version);
    const feature = uses?.history && missingFeature(target.controller, 'history');
    if (!feature) return null;
    const subject = { ...request, job: { ...request.job, tenant: request.tenant } };
    const fitting = snapshot.targets.filter(({ controller }) => controller.approved && couldRun(controller, subject));
    const home = [...[...snapshot.runningByJob.of(request.job.id)].reverse(), ...request.stats.workspaces]
      .map(({ controllerId }) => fitting.find(({ controller }) => controller.id === controllerId))
      .find(Boolean);
    const other = fitting.find(({ controller }) => !missingFeature(controller, 'history')) ?? home;
    if (!other || other === target) return null;
    return `can't show the job its earlier builds, as ${feature.problem}. It ${uses.because}, so it runs on ${other.controller.name}. ${feature.cure}`;
  },
};
