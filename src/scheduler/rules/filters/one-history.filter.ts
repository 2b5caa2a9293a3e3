import { couldRun } from '../../../jobs/controller-fit';
import { hookUsesOf, missingToMoveOn } from '../../../jobs/feature-fit';
import type { Filter } from '../rule';

/**
 * A job that looks at its earlier builds goes where the hook shows it the fleet's. If no such controller fits, it stays on
 * the one that ran it last, even while that is down: any other would show it another history. The same goes
 * for a job whose file parameter stays in the workspace.
 */
export const oneHistoryFilter: Filter = {
  reason: 'history_elsewhere',
  objection(target, request, snapshot) {
    const feature = missingToMoveOn(target.controller, request.version);
    if (!feature) return null;
    const subject = { ...request, job: { ...request.job, tenant: request.tenant } };
    const fitting = snapshot.targets.filter(({ controller }) => controller.approved && couldRun(controller, subject));
    const home = [...[...snapshot.runningByJob.of(request.job.id)].reverse(), ...request.stats.workspaces]
      .map(({ controllerId }) => fitting.find(({ controller }) => controller.id === controllerId))
      .find(Boolean);
    const other = fitting.find(({ controller }) => !missingToMoveOn(controller, request.version)) ?? home;
    if (!other || other === target) return null;
    const [lack, because] =
      feature.name === 'files'
        ? ["remove an earlier build's file", 'has a file parameter']
        : ['show the job its earlier builds', hookUsesOf(request.version)?.because];
    return `can't ${lack}, as ${feature.problem}. It ${because}, so it runs on ${other.controller.name}. ${feature.cure}`;
  },
};
