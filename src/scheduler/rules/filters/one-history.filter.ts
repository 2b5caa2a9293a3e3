import { couldRun } from '../../../jobs/controller-fit';
import { hookUsesOf, missingToMoveOn, NO_HOOK } from '../../../jobs/feature-fit';
import type { Filter } from '../rule';

/**
 * A job that looks at its earlier builds goes where the hook shows it the fleet's. If no such controller fits, it stays on
 * the one that ran it last, even if that is down, gone or no longer fits: any other would show it another history. The same
 * goes for a job whose file parameter stays in the workspace, for as long as that controller is in the fleet.
 */
export const oneHistoryFilter: Filter = {
  reason: 'history_elsewhere',
  objection(target, request, snapshot) {
    const { version, stats } = request;
    const feature = missingToMoveOn(target.controller, version);
    if (!feature) return null;
    const forFiles = feature.name === 'files';
    const homeId =
      [...snapshot.runningByJob.of(request.job.id)].at(-1)?.controllerId ??
      (forFiles ? undefined : stats.historyOn) ??
      stats.workspaces[0]?.controllerId;
    const subject = { ...request, job: { ...request.job, tenant: request.tenant } };
    const fitting = snapshot.targets.filter(({ controller }) => controller.approved && couldRun(controller, subject));
    const other =
      fitting.find(({ controller }) => !missingToMoveOn(controller, version)) ??
      fitting.find(({ controller }) => controller.id === homeId);
    if (other === target || (!other && homeId === undefined)) return null;
    const [lack, because] = forFiles
      ? ["remove an earlier build's file", 'has a file parameter']
      : ['show the job its earlier builds', hookUsesOf(version)?.because];
    const start = `can't ${lack}, as ${feature.problem}. It ${because}`;
    if (other) return `${start}, so it runs on ${other.controller.name}. ${feature.cure}`;
    return (
      `${start}, and its last build ran on a Jenkins that this one can't go to. ${feature.cure} ` +
      `To build without the earlier ones, add "${NO_HOOK}" to the job's uses.ignore`
    );
  },
};
