import { unescape } from 'node:querystring';
import { InvalidInput } from '../../platform/text/invalid-input';

/* Jenkins' rules for job names, and the URL paths of jobs and executions. */

const FORBIDDEN = /[?*\\%!@#$^&|<>[\]:;\p{Cc}]/u;

/** The rules of `Jenkins.checkGoodName`, for each part of a name with folders. */
export function checkJobName(name: string): void {
  const character = FORBIDDEN.exec(name)?.[0];
  if (character)
    throw new InvalidInput(`holds ${JSON.stringify(character)}, which Jenkins forbids in a name; leave it out`);
  for (const part of name.split('/')) {
    if (!part) throw new InvalidInput('has an empty part; write folders as team/app, with no slash at either end');
    if (part !== part.trim())
      throw new InvalidInput('has a space next to a "/", which Jenkins would drop; leave it out');
    if (part.endsWith('.')) throw new InvalidInput('has a part that ends in ".", which Jenkins forbids; leave it out');
    if (Buffer.byteLength(part) > 255) {
      throw new InvalidInput(
        "has a part over the limit of 255 bytes, which a controller's disk can't store; shorten it",
      );
    }
  }
}

/** Equal for names that Jenkins takes as one job. It compares character by character, as Java does. */
export const jobNameKey = (name: string): string =>
  /^[ -~]*$/.test(name)
    ? name.toLowerCase()
    : name.replace(/./gsu, (character) => {
        const folded = character.toUpperCase().toLowerCase();
        return folded.length === character.length ? folded : character;
      });

export const jobPath = (name: string): string =>
  name ? `/job/${name.split('/').map(encodeURIComponent).join('/job/')}` : '';

/** Names an execution on a controller. */
export interface ExecutionRef {
  job: string;
  number: number;
}

export const executionPath = ({ job, number }: ExecutionRef): string => `${jobPath(job)}/${number}`;

export const executionKey = ({ job, number }: ExecutionRef): string => `${number} ${jobNameKey(job)}`;

export const sameExecution = (a: ExecutionRef, b: ExecutionRef): boolean =>
  a.number === b.number && jobNameKey(a.job) === jobNameKey(b.job);

/** Matches a URL segment that names a matrix configuration or a Maven module. */
const INNER_PART = /[=$]|^\.$|^default$/;
/** Room for a name of 255 Chinese characters, each written as nine, and a matrix configuration. */
const MAX_EXECUTION_URL = 4096;

/** Reads an execution's URL and ignores its host. A matrix configuration counts as its parent. */
export function parseExecutionUrl(url: string): ExecutionRef | null {
  if (url.length > MAX_EXECUTION_URL) return null;
  const parts = url.replace(/\/$/, '').split('/');
  const number = parts.pop() ?? '';
  if (!/^\d{1,9}$/.test(number)) return null;
  // The host and the context path may be called "job" too.
  for (let [from, tries] = [parts.indexOf('job'), 3]; from >= 0 && tries-- > 0; from = parts.indexOf('job', from + 1)) {
    const names: string[] = [];
    let at = from;
    for (; parts[at] === 'job' && parts[at + 1]; at += 2) names.push(unescape(parts[at + 1] ?? ''));
    if (names.length > 0 && parts.slice(at).every((part) => INNER_PART.test(part)))
      return { job: names.join('/'), number: Number(number) };
  }
  return null;
}

export const leafNameOf = (name: string): string => name.slice(name.lastIndexOf('/') + 1);
export const parentFolderOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf('/')));
