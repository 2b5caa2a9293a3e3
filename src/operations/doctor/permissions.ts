import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JenkinsPermissions } from '../../jenkins/client/permission-calls';
import { JenkinsError } from '../../jenkins/jenkins-error';

/** The Jenkins permissions that builds need, and what is lost without each. */
export const BUILD_PERMISSIONS: Record<string, string> = {
  'Job/Create': 'no job can be pushed there',
  'Job/Read': 'builds there cannot be followed',
  'Job/Configure': 'our copies cannot be read or updated',
  'Job/Build': 'input steps cannot be answered',
  'Job/Cancel': 'builds there cannot be stopped',
  'Job/Delete': 'a copy that must be replaced stays',
};

/** The same for those without which builds still run. */
export const MAINTENANCE_PERMISSIONS: Record<string, string> = {
  'Job/Workspace': 'a wiped workspace goes unnoticed',
  'Overall/SystemRead': 'its plugins are unknown',
  'Overall/Manage': 'it cannot be restarted',
  'Overall/Administer':
    'input steps whose submitter: does not list this user cannot be answered, plugins cannot be installed, ' +
    'the hook is not loaded, its disk is not cleaned, and credentials and tools are not checked',
  'Agent/Connect': 'its free space is unknown',
};

/** What the database knows of our work on a controller. */
export interface ControllerHistory {
  /** Its latest attempts, newest first. */
  attempts: { job: string; queueId: number | null }[];
  /** The permissions that Jenkins has named in recent refusals. */
  missingPermissions: string[];
}

export interface PermissionProbe {
  granted: JenkinsPermissions;
  /** The controller's own job on which the job permissions were tried, for want of a copy of ours. */
  standIn?: string;
  /** Jenkins answers for a hidden job as for one that is not there. */
  hidden?: boolean;
}

/** Everything that goes through the script console needs Overall/Administer, so a proxy that blocks the console counts as lacking it. */
const mayScript = (client: JenkinsClient) =>
  client.scripts.readInventory().then(
    () => true,
    (error: unknown) =>
      error instanceof JenkinsError && ['garbled', 'status'].includes(error.kind) ? false : Promise.reject(error),
  );

async function onSomeJob({ permissions }: JenkinsClient, { attempts }: ControllerHistory): Promise<PermissionProbe> {
  for (const job of new Set(attempts.map((attempt) => attempt.job))) {
    const granted = await permissions.onJob(job);
    if (granted) return { granted };
  }
  const standIn = await permissions.findAnyJob();
  return { granted: (standIn && (await permissions.onJob(standIn))) || {}, standIn };
}

/** Finds out which permissions our user has on a controller, with requests that change nothing. */
export async function probePermissions(client: JenkinsClient, history: ControllerHistory): Promise<PermissionProbe> {
  const queueId = history.attempts.find((attempt) => attempt.queueId)?.queueId;
  const [{ granted: onJob, standIn }, create, plugins, manage, administer, space] = await Promise.all([
    onSomeJob(client, history),
    client.controller.mayCreateJobs(),
    client.controller.plugins(),
    client.permissions.mayManage(),
    mayScript(client),
    client.controller.diskSpace(),
  ]);
  const granted: JenkinsPermissions = {
    ...onJob,
    'Job/Create': create,
    // Trying this one puts a warning in Jenkins' log.
    'Job/Cancel': queueId && !administer ? await client.permissions.mayCancel(queueId) : undefined,
    'Overall/SystemRead': plugins !== null,
    'Overall/Manage': manage,
    'Overall/Administer': administer,
    'Agent/Connect': administer || space !== null,
  };
  for (const name of Object.keys({ ...BUILD_PERMISSIONS, ...MAINTENANCE_PERMISSIONS })) {
    if (history.missingPermissions.includes(name)) granted[name] ??= false;
    // Overall/Administer implies all others.
    if (administer) granted[name] ??= true;
  }
  return { granted, standIn, hidden: history.attempts.length > 0 && !onJob['Job/Read'] };
}
