import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../../jenkins/jenkins-error';
import { groupBy } from '../../../platform/util/group-by';
import { messageOf } from '../../../platform/logging/log';
import type { Sql } from '../../../platform/database/sql';
import type { DoctorCheck } from '../check';
import type { DoctorContext, RegisteredController } from '../doctor-context';
import {
  BUILD_PERMISSIONS,
  MAINTENANCE_PERMISSIONS,
  type ControllerHistory,
  type PermissionProbe,
  probePermissions,
} from '../permissions';

/** A finding without the controller's name, so that those with the same one share a line. */
type Remark = [level: 'problem' | 'warning' | 'skipped', code: string, words: string, cure: string];

const AGAIN = 'jsched controllers register';

function failure(error: unknown, username: string): Remark {
  const words = messageOf(error);
  const { status = 0, kind = '', fromJenkins = false } = error instanceof JenkinsError ? error : {};
  if (status === 401)
    return [
      'problem',
      'wrong_credentials',
      `the token of "${username}" is refused`,
      `Make a new one, and give it to: ${AGAIN}`,
    ];
  if (status === 403 && fromJenkins)
    return ['problem', 'missing_permission', `"${username}" lacks Overall/Read, so nothing works`, 'Grant it.'];
  if (kind === 'unconnected' && /certificate/i.test(words)) {
    const cure = `Renew the certificate, or give its authority to: ${AGAIN} --ca-file`;
    return ['problem', 'untrusted_certificate', `the certificate is not accepted (${words})`, cure];
  }
  if (kind === 'garbled' || (kind === 'status' && status < 500))
    return [
      'problem',
      'not_jenkins',
      `its address gives ${words}`,
      `Check its proxy, or give its address to: ${AGAIN}`,
    ];
  return ['problem', 'unreachable', `it is unreachable: ${words}`, 'Start it, or open the way to it from here.'];
}

function remarksOn({ granted: held, standIn, hidden }: PermissionProbe, username: string): Remark[] {
  const lacking = Object.entries({ ...BUILD_PERMISSIONS, ...MAINTENANCE_PERMISSIONS }).filter(
    ([name]) => held[name] === false,
  );
  const remarks = lacking.map(([name, loss]): Remark => {
    // Permissions may be given job by job, and then those on another job say little.
    const elsewhere = standIn && !['Job/Create', 'Job/Cancel', 'Job/Read'].includes(name) && name.startsWith('Job/');
    const words = `"${username}" lacks ${name}${elsewhere ? ` on the job "${standIn}"` : ''}, without which ${loss}`;
    const switchOn =
      name === 'Overall/SystemRead' ? ', and start Jenkins with -Djenkins.security.SystemReadPermission=true' : '';
    const cure = `Grant it under Manage Jenkins, Security${switchOn}.`;
    return [name in BUILD_PERMISSIONS && !elsewhere ? 'problem' : 'warning', 'missing_permission', words, cure];
  });
  if (hidden && held['Job/Read'] === undefined) {
    const words = `"${username}" sees no job, though builds have run there, and probably lacks Job/Read`;
    remarks.push(['warning', 'jobs_hidden', words, 'Grant it, unless our copies were deleted.']);
  }
  const untried = Object.keys({ ...BUILD_PERMISSIONS, ...MAINTENANCE_PERMISSIONS }).filter(
    (name) => held[name] === undefined,
  );
  const words = `${untried.join(', ')} can be tried only within 5 minutes of a freestyle build there`;
  return untried.length > 0 ? [...remarks, ['skipped', 'untried', words, '']] : remarks;
}

async function tracesOn(sql: Sql, id: number): Promise<ControllerHistory> {
  const attempts = await sql.rows<ControllerHistory['attempts'][number]>(
    'SELECT job, queueId FROM attempts FORCE INDEX (by_controller) WHERE controllerId = ? ORDER BY buildId DESC LIMIT 5',
    [id],
  );
  const holds = await sql.rows<{ reason: string }>(
    'SELECT reason FROM holds WHERE controllerId = ? AND until > UTC_TIMESTAMP(3)',
    [id],
  );
  return { attempts, backoffReasons: holds.map(({ reason }) => reason) };
}

async function inspect(
  patient: DoctorContext,
  client: JenkinsClient,
  traces: ControllerHistory,
  username: string,
): Promise<Remark[]> {
  const { executors, offline } = await client.controller.observe(patient.serverTimeoutMs);
  const remarks = remarksOn(await probePermissions(client, traces), username);
  const node = 'under Manage Jenkins, Nodes.';
  if (executors === 0)
    remarks.push(['problem', 'no_executors', 'its built-in node has no executors', `Give it some ${node}`]);
  if (offline)
    remarks.push(['warning', 'offline', `its built-in node is offline (${offline})`, `Bring it back ${node}`]);
  return remarks;
}

async function visit(patient: DoctorContext, { id, client, username }: RegisteredController): Promise<Remark[]> {
  if (!client) return [['problem', 'token_damaged', 'its stored token is damaged', `Give it again to: ${AGAIN}`]];
  const traces = await tracesOn(await patient.database(), id);
  return patient
    .withinDeadline(inspect(patient, client, traces, username))
    .catch((error: unknown) => [failure(error, username)]);
}

export const controllers: DoctorCheck = {
  name: 'controllers',
  async run(patient, notes) {
    const all = await patient.controllers();
    if (all.length === 0 && !patient.environment['JSCHED_POOL_NAMESPACE'])
      notes.warning('no_controllers', 'None is registered.', `Add one with: ${AGAIN}`);
    const visits = all.map(async (each) => (await visit(patient, each)).map((remark) => ({ name: each.name, remark })));
    for (const alike of groupBy((await Promise.all(visits)).flat(), ({ remark }) => remark.join()).values()) {
      const [level, code, words, cure] = (alike[0] as (typeof alike)[number]).remark;
      notes[level](code, `${alike.map(({ name }) => name).join(', ')}: ${words}.`, cure);
    }
    return `${all.length} registered; each answers, and no permission was found lacking.`;
  },
};
