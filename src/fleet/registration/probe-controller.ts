import { Problem } from '../../gateway/http/problem';
import type { ControllerObservation } from '../../jenkins/client/controller-calls';
import { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { JenkinsAccess } from '../../jenkins/client/jenkins-http';
import { whyUnsupported } from '../../jenkins/client/jenkins-version';
import { CertificateError, JenkinsError } from '../../jenkins/jenkins-error';
import { type DiskAndInventory, readDiskAndInventory } from '../controllers/read-disk-and-inventory';

const TIMEOUT_MS = 5000;
/** Without its identity, a Jenkins that shares another's session is refused. One that has just started is slow. */
const IDENTITY_TIMEOUT_MS = 20_000;

export type ProbeResult =
  | { unreachable: string }
  | {
      observation: ControllerObservation;
      identity: string | null;
      plugins: Record<string, string> | null;
      diskAndInventory?: DiskAndInventory;
    };

const refusal = (code: string, field: string, message: string) => Problem.field(field, message, 422, code);

/** Returns why the controller can't be reached for now. Throws for a fault that waiting wouldn't mend. */
function whyUnreachable(error: JenkinsError, { username }: JenkinsAccess, secretField: string): string {
  const { kind, status, message } = error;
  if (error instanceof CertificateError) {
    throw refusal(
      'untrusted_certificate',
      'caCertificate',
      `must hold the authority that signed the controller's certificate for this address (${message})`,
    );
  }
  if (status === 401)
    throw refusal('wrong_credentials', secretField, `was not accepted for the user "${username}"; check both`);
  if (status === 403 && error.fromJenkins)
    throw refusal('missing_permission', 'username', 'lacks the Overall/Read permission on the controller; grant it');
  const plainHttp = message.includes('wrong version number');
  if (kind === 'garbled' || plainHttp || message.includes('HTTP/1.1 protocol') || (kind === 'status' && status < 500)) {
    const advice =
      status >= 300 && status < 400
        ? 'Redirects are not followed: give the final address'
        : 'Check the scheme, the port and the context path, such as /jenkins';
    throw refusal(
      'not_jenkins',
      'url',
      `does not lead to a Jenkins: it gave ${plainHttp ? 'an answer without TLS' : message}. ${advice}`,
    );
  }
  return `unreachable: ${message}`;
}

/** Tries a registration against the controller, and names what is wrong with it. `secretField` is where its secret was given. */
export async function probeController(access: JenkinsAccess, secretField: string, now: Date): Promise<ProbeResult> {
  const client = new JenkinsClient(access);
  try {
    const observation = await client.controller.observe(TIMEOUT_MS);
    const unsupported = whyUnsupported(observation.version);
    if (unsupported) throw refusal('unsupported_version', 'url', `leads to ${unsupported}; upgrade it`);
    if (observation.executors === 0) {
      throw refusal(
        'no_executors',
        'url',
        'leads to a Jenkins with no executors. Builds run on its built-in node: give that some under Manage Jenkins, Nodes',
      );
    }
    if (!(await client.controller.mayCreateJobs())) {
      throw refusal(
        'missing_permission',
        'username',
        'lacks the Job/Create permission on the controller; grant it, with Job/Read, Configure, Build, Cancel and Delete',
      );
    }
    // Read now, so that the first builds are placed by what it has. If this fails, the leader reads it in a moment.
    const diskAndInventory = await readDiskAndInventory(client, now, TIMEOUT_MS).catch(() => undefined);
    const identity = await client.identity.of(observation.session, undefined, IDENTITY_TIMEOUT_MS);
    return { observation, identity, plugins: await client.controller.plugins(), diskAndInventory };
  } catch (error) {
    if (error instanceof JenkinsError) return { unreachable: whyUnreachable(error, access, secretField) };
    throw error;
  } finally {
    client.close();
  }
}
