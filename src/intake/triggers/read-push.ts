// Reads the payload of a git host's push webhook. It runs in a worker thread.
import { z } from 'zod';
import { checkInput } from '../../gateway/http/field-errors';
import type { FieldError } from '../../gateway/http/problem';
import { MAX_URL_LENGTH } from '../../jenkins/job-xml/facts/git-source';

export interface PushedCommit {
  id: string;
  message: string;
  author: string;
  paths: string[];
}

/** What the four git hosts' payloads have in common. */
export interface Push {
  /** The URLs by which the payload names its repository. */
  urls: string[];
  ref: string;
  before: string;
  /** Null if the ref was deleted. */
  commit: string | null;
  pusher: string | null;
  /** A list of `PushedCommit` as JSON, which crosses between threads far faster than its many paths would. */
  commits: string;
  /** `commits` lists all the commits by which the ref changed. */
  complete: boolean;
}

/** A field that we can do without is not worth refusing a push for. */
const text = z.string().optional().catch(undefined);
const count = z.number().optional().catch(undefined);
const flag = z.boolean().optional().catch(undefined);
const paths = z.array(z.string()).catch([]);
const person = z.object({ name: text, login: text, username: text }).optional().catch(undefined);
const URL_FIELDS = ['clone_url', 'git_http_url', 'ssh_url', 'git_ssh_url', 'git_url', 'html_url', 'web_url'];
const place = z.record(z.string(), z.unknown()).optional().catch(undefined);

const commitId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/, "must be a commit's full id");

const payload = z.object({
  // The ref becomes part of a refspec, so it must follow git's own rules.
  ref: z
    .string()
    .max(1000)
    .regex(/^refs\/(?!.*(\.\.|@\{))[^ ~^:?*[\\\p{Cc}\p{Surrogate}]+$/u, 'must be a ref such as refs/heads/main'),
  before: commitId.catch(''),
  after: commitId,
  checkout_sha: commitId.optional().catch(undefined),
  head_commit: z.object({ id: commitId }).optional().catch(undefined),
  forced: flag,
  repository: place,
  project: place,
  pusher: person,
  user_username: text,
  total_commits: count,
  total_commits_count: count,
  commits_more_than_ten: flag,
  commits: z
    .array(z.object({ id: z.string(), message: text, author: person, added: paths, modified: paths, removed: paths }))
    .catch([]),
});

/** GitHub lists at most this many commits, and doesn't say how many there were. */
const MOST_LISTED = 2048;

const isZero = (id: string) => /^0*$/.test(id);

/** Only GitHub says whether a push was forced. An old Gitea lists a few commits, and gives no total. */
function listsAll({ commits, forced, ...given }: z.infer<typeof payload>): boolean {
  const total = given.total_commits_count ?? given.total_commits;
  if (total === undefined) return forced !== undefined && commits.length < MOST_LISTED;
  return total <= commits.length && !given.commits_more_than_ten;
}

const refusal = (field: string, message: string) => ({ errors: [{ field, message }] });

/** The JSON of a delivery: its body, or the field `payload` if that is a form. */
export function jsonOf(body: Uint8Array, isForm: boolean): string {
  const whole = Buffer.from(body.buffer, body.byteOffset, body.length).toString();
  return (isForm && new URLSearchParams(whole).get('payload')) || whole;
}

/** Returns null for another event that came under the same header, as GitLab's system hooks do. */
export function readPush(bytes: Uint8Array, isForm: boolean): Push | { errors: FieldError[] } | null {
  let body: unknown;
  try {
    body = JSON.parse(jsonOf(bytes, isForm).replace(/^\uFEFF/, ''));
  } catch {
    return refusal('body', 'is neither JSON nor a form with JSON in its field "payload"');
  }
  const kinds = z.object({ event_name: text, object_kind: text }).catch({}).parse(body);
  if (!['push', 'tag_push'].includes(kinds.object_kind ?? kinds.event_name ?? 'push')) return null;
  const checked = checkInput(payload, body, 'body');
  if ('errors' in checked) return checked;
  const given = checked.data;
  const { ref, before, after, commits, pusher } = given;
  const urls = [given.repository, given.project]
    .flatMap((fields) => URL_FIELDS.map((name) => fields?.[name]))
    .filter((url): url is string => typeof url === 'string' && url !== '');
  if (urls.length === 0) return refusal('repository', 'must hold its URL, as clone_url or git_http_url');
  if (urls.some(({ length }) => length > MAX_URL_LENGTH))
    return refusal('repository', `has a URL over the limit of ${MAX_URL_LENGTH} characters`);
  // For an annotated tag, `after` is the tag itself.
  const tagged = ref.startsWith('refs/tags/') ? (given.checkout_sha ?? given.head_commit?.id) : undefined;
  return {
    urls,
    ref,
    before,
    commit: isZero(after) ? null : (tagged ?? after),
    pusher: (pusher?.login ?? pusher?.username ?? pusher?.name ?? given.user_username)?.slice(0, 255) ?? null,
    commits: JSON.stringify(
      commits.map(({ id, message = '', author, added, modified, removed }): PushedCommit => ({
        id,
        message,
        author: author?.name ?? '',
        paths: [...added, ...modified, ...removed],
      })),
    ),
    complete: commits.length > 0 && listsAll(given) && !given.forced && !isZero(before),
  };
}
