import { createHash, randomBytes } from 'node:crypto';
import { Bean } from '../api/bean';
import { USER } from '../model/causes';
import type { Jenkins } from '../model/jenkins';
import { containerPage, page, type Reply, ReplyError } from './reply';
import type { Request } from './request';

const MOST_SESSIONS = 10_000;

/** Credentials, crumbs and the HTTP sessions that crumbs belong to. Sessions die with the process. */
export class Security {
  private readonly sessions = new Set<string>();
  private readonly cookieName = `JSESSIONID.${randomBytes(4).toString('hex')}`;

  constructor(private readonly jenkins: Jenkins) {}

  /** Returns whether the caller is `admin` rather than anonymous. Refuses bad credentials and a bad crumb. */
  authenticate(request: Request): boolean {
    const { token, password } = this.jenkins.settings;
    const basic = /^Basic (.*)/i.exec(request.header('authorization') ?? '')?.[1];
    const credentials = basic === undefined ? undefined : Buffer.from(basic, 'base64').toString();
    if (credentials === `${USER}:${token}`) return true;
    const known = password !== undefined && credentials === `${USER}:${password}`;
    if (credentials !== undefined && !known) {
      const challenge = { 'WWW-Authenticate': 'Basic realm="Jenkins", charset="UTF-8"' };
      throw new ReplyError(containerPage(401, 'Unauthorized', challenge));
    }
    if (request.method === 'POST' && !(known && this.hasCrumb(request))) {
      throw new ReplyError(containerPage(403, 'No valid crumb was included in the request'));
    }
    return known;
  }

  issueCrumb(request: Request): Reply {
    const existing = this.sessionOf(request);
    const session = existing ?? this.openSession();
    const fields = { crumb: crumbOf(session), crumbRequestField: 'Jenkins-Crumb' };
    const reply = request.json(new Bean('hudson.security.csrf.DefaultCrumbIssuer', fields));
    const path = this.jenkins.settings.contextPath || '/';
    if (!existing) reply.headers['Set-Cookie'] = `${this.cookieName}=${session}; Path=${path}; HttpOnly`;
    return reply;
  }

  logOut(request: Request): Reply {
    this.sessions.delete(this.sessionOf(request) ?? '');
    return request.redirect('');
  }

  private openSession(): string {
    const session = randomBytes(16).toString('hex');
    const [oldest = ''] = this.sessions;
    if (this.sessions.size >= MOST_SESSIONS) this.sessions.delete(oldest);
    this.sessions.add(session);
    return session;
  }

  private hasCrumb(request: Request): boolean {
    const session = this.sessionOf(request);
    const crumb = request.header('jenkins-crumb') ?? request.parameters.get('Jenkins-Crumb');
    return session !== undefined && crumb === crumbOf(session);
  }

  private sessionOf(request: Request): string | undefined {
    const cookies = (request.header('cookie') ?? '').split(';').map((cookie) => cookie.trim().split('='));
    return cookies.find(([name, value = '']) => name === this.cookieName && this.sessions.has(value))?.[1];
  }
}

const crumbOf = (session: string) => createHash('sha256').update(`${USER};${session}`).digest('hex');

export function authenticationRequired(): Reply {
  const headers = { 'X-You-Are-Authenticated-As': 'anonymous', 'X-Required-Permission': 'hudson.model.Hudson.Read' };
  return page(403, 'Authentication required', headers);
}
