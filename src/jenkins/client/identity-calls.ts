import { sha256 } from '../../platform/crypto/digest';
import { JenkinsError } from '../jenkins-error';
import { type JenkinsHttp, type JenkinsResponse, responseHeader } from './jenkins-http';

/** One run of a Jenkins, from its start to its end. */
export interface JenkinsProcess {
  /** The `X-Jenkins-Session`. It is a digest of the version and the millisecond of the start, so two Jenkins can share it. */
  session: string | null;
  /** `cookie:…` or `key:…`. Empty if Jenkins shows neither, and null if it has not been read. */
  identity: string | null;
}

/** The first is cheap. The second is a page, which also serves a Jenkins that issues no crumbs. */
const SOURCES = ['/crumbIssuer/api/json', '/whoAmI/'];
const TIMEOUT_MS = 3000;

const kindOf = ({ identity }: JenkinsProcess) => identity?.split(':')[0];

/** Two with one session count as the same unless their identities prove otherwise: a Jenkins must never be used twice. */
export const isSameProcess = (a: JenkinsProcess, b: JenkinsProcess): boolean =>
  a.session !== null && a.session === b.session && (kindOf(a) !== kindOf(b) || a.identity === b.identity);

/**
 * `jenkins.war` draws a random name for its session cookie at each start, so even clones of one JENKINS_HOME differ in it.
 * In another servlet container there is only the public key of the JENKINS_HOME.
 */
function identityIn(response: JenkinsResponse): string {
  const cookie = /\bJSESSIONID\.([\da-f]{8})=/.exec(String(response.headers['set-cookie']))?.[1];
  const key = responseHeader(response, 'x-instance-identity');
  return cookie ? `cookie:${cookie}` : key ? `key:${sha256(key)}` : '';
}

/** Requests that tell one Jenkins from another. They change nothing, and need only Overall/Read. */
export class IdentityCalls {
  private asked?: { session: string; identity: Promise<string | null> };

  constructor(private readonly http: JenkinsHttp) {}

  /** The identity of the process with this session, which is asked once. While it doesn't answer, `stored` stands in. */
  async of(session: string, stored?: JenkinsProcess, timeoutMs = TIMEOUT_MS): Promise<string | null> {
    if (this.asked?.session !== session) {
      const identity = this.read(session, timeoutMs).catch((error: unknown) => {
        if (error instanceof JenkinsError) return null;
        throw error;
      });
      this.asked = { session, identity };
    }
    const { asked } = this;
    const identity = await asked.identity;
    if (identity === null && this.asked === asked) this.asked = undefined;
    return identity ?? (stored?.session === session ? stored.identity : null);
  }

  private async read(session: string, timeoutMs: number): Promise<string | null> {
    for (const path of SOURCES) {
      const request = { withoutCookie: true, timeoutMs, expect: [301, 302, 403, 404, 500] };
      const response = await this.http.send(path, request);
      await response.body.dump().catch(() => undefined);
      const answeredBy = responseHeader(response, 'x-jenkins-session');
      if (!answeredBy) continue;
      if (answeredBy !== session) return null;
      const identity = identityIn(response);
      if (identity) return identity;
    }
    return '';
  }
}
