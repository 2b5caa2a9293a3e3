import type { Backoff } from '../../../fleet/controllers/backoff.entity';
import type { JenkinsClient } from '../../../jenkins/client/jenkins-client';
import { whyUnsupported } from '../../../jenkins/client/jenkins-version';
import { CertificateError, JenkinsError } from '../../../jenkins/jenkins-error';
import type { Sql } from '../../../platform/database/sql';
import { messageOf } from '../../../platform/logging/log';
import { groupBy } from '../../../platform/util/group-by';
import type { DoctorCheck } from '../check';
import type { DoctorContext, RegisteredController } from '../doctor-context';
import {
  BUILD_PERMISSIONS,
  type ControllerHistory,
  MAINTENANCE_PERMISSIONS,
  type PermissionProbe,
  probePermissions,
} from '../permissions';

/** A finding without the controller's name, so that controllers with the same finding share a line. */
type Remark = [level: 'problem' | 'warning' | 'skipped', code: string, words: string, cure: string];

const REGISTER_COMMAND = 'jsched controllers register';

function failure(error: unknown, username: string): Remark {
  const words = messageOf(error);
  const { status = 0, kind = '', fromJenkins = false } = error instanceof JenkinsError ? error : {};
  if (status === 401)
    return [
      'problem',
      'wrong_credentials',
      `the token of "${username}" is refused`,
      `Make a new one, and give it to: ${REGISTER_COMMAND}`,
    ];
  if (status === 403 && fromJenkins)
    return ['problem', 'missing_permission', `"${username}" lacks Overall/Read, so nothing works`, 'Grant it.'];
  if (error instanceof CertificateError) {
    const cure = `Renew the certificate, or give its authority to: ${REGISTER_COMMAND} --ca-file`;
    return ['problem', 'untrusted_certificate', `the certificate is not accepted (${words})`, cure];
  }
  if (kind === 'garbled' || (kind === 'status' && status < 500))
    return [
      'problem',
      'not_jenkins',
      `its address gives ${words}`,
      `Check its proxy, or give its address to: ${REGISTER_COMMAND}`,
    ];
  return ['problem', 'unreachable', `it is unreachable: ${words}`, 'Start it, or open the way to it from here.'];
}

function remarksOn({ granted, standIn, hidden }: PermissionProbe, username: string): Remark[] {
  const lacking = Object.entries({ ...BUILD_PERMISSIONS, ...MAINTENANCE_PERMISSIONS }).filter(
    ([name]) => granted[name] === false,
  );
  const remarks = lacking.map(([name, loss]): Remark => {
    // Permissions may be given job by job, and then those on a job that isn't ours say little.
    const elsewhere = standIn && !['Job/Create', 'Job/Cancel', 'Job/Read'].includes(name) && name.startsWith('Job/');
    const words = `"${username}" lacks ${name}${elsewhere ? ` on the job "${standIn}"` : ''}, without which ${loss}`;
    const switchOn =
      name === 'Overall/SystemRead' ? ', and start Jenkins with -Djenkins.security.SystemReadPermission=true' : '';
    const cure = `Grant it under Manage Jenkins, Security${switchOn}.`;
    return [name in BUILD_PERMISSIONS && !elsewhere ? 'problem' : 'warning', 'missing_permission', words, cure];
  });
  if (hidden && granted['Job/Read'] === undefined) {
    const words = `"${username}" sees no job, though builds have run there, and probably lacks Job/Read`;
    remarks.push(['warning', 'jobs_hidden', words, 'Grant it, unless our copies were deleted.']);
  }
  const untried = Object.keys({ ...BUILD_PERMISSIONS, ...MAINTENANCE_PERMISSIONS }).filter(
    (name) => granted[name] === undefined,
  );
  const words = `${untried.join(', ')} can be tried only within 5 minutes of a freestyle build there`;
  return untried.length > 0 ? [...remarks, ['skipped', 'untried', words, '']] : remarks;
}

async function historyOn(sql: Sql, id: number): Promise<ControllerHistory> {
  const attempts = await sql.rows<ControllerHistory['attempts'][number]>(
    'SELECT job, queueId FROM attempts FORCE INDEX (by_controller) WHERE controllerId = ? ORDER BY buildId DESC LIMIT 5',
    [id],
  );
  // All columns, as the database may not have been migrated yet.
  const backoffs = await sql.rows<Backoff>('SELECT * FROM holds WHERE controllerId = ? AND until > UTC_TIMESTAMP(3)', [
    id,
  ]);
  return { attempts, missingPermissions: backoffs.flatMap(({ missingPermission }) => missingPermission ?? []) };
}

async function inspect(
  context: DoctorContext,
  client: JenkinsClient,
  history: ControllerHistory,
  username: string,
): Promise<Remark[]> {
  const { version, executors, offline } = await client.controller.observe(context.serverTimeoutMs);
  const unsupported = whyUnsupported(version);
  if (unsupported)
    return [['problem', 'unsupported_version', `it is ${unsupported}`, 'Upgrade it. It gets no builds until then.']];
  const remarks = remarksOn(await probePermissions(client, history), username);
  const node = 'under Manage Jenkins, Nodes.';
  if (executors === 0)
    remarks.push(['problem', 'no_executors', 'its built-in node has no executors', `Give it some ${node}`]);
  if (offline)
    remarks.push(['warning', 'offline', `its built-in node is offline (${offline})`, `Bring it back ${node}`]);
  return remarks;
}

async function checkController(
  context: DoctorContext,
  { id, client, username }: RegisteredController,
): Promise<Remark[]> {
  if (!client)
    return [['problem', 'token_damaged', 'its stored token is damaged', `Give it again to: ${REGISTER_COMMAND}`]];
  const history = await historyOn(await context.database(), id);
  return context
    .withinDeadline(inspect(context, client, history, username))
    .catch((error: unknown) => [failure(error, username)]);
}

/** Whether each registered controller answers, and our user has the permissions that it needs. */
export const controllers: DoctorCheck = {
  name: 'controllers',
  async run(context, report) {
    const all = await context.controllers();
    if (all.length === 0 && !context.environment['JSCHED_POOL_NAMESPACE'])
      report.warning('no_controllers', 'None is registered.', `Add one with: ${REGISTER_COMMAND}`);
    const results = all.map(async (each) =>
      (await checkController(context, each)).map((remark) => ({ name: each.name, remark })),
    );
    for (const alike of groupBy((await Promise.all(results)).flat(), ({ remark }) => remark.join()).values()) {
      const [level, code, words, cure] = (alike[0] as (typeof alike)[number]).remark;
      report[level](code, `${alike.map(({ name }) => name).join(', ')}: ${words}.`, cure);
    }
    return `${all.length} registered; each answers, and no permission was found lacking.`;
  },
};
