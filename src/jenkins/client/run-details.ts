import { unescape } from 'node:querystring';
import { z } from 'zod';
import { sizeOf } from '../../platform/util/sizes';
import { RESULTS } from './execution-calls';

/* Reads from a finished run what later builds of its job can see of it. */

const commit = z.string().regex(/^[\da-f]{40}$/);
const built = z.object({ branch: z.string().nullable(), commit, marked: commit.optional(), number: z.int() });
const gitData = z.object({
  urls: z.array(z.string()),
  last: built,
  branches: z.array(built.extend({ branch: z.string() })).describe('The last commit that the job has built of each.'),
  partial: z.literal(true).optional().describe("Only this run's own branch is known."),
});
export type GitData = z.infer<typeof gitData>;

const basics = z.object({
  startedAt: z.int(),
  durationMs: z.int(),
  git: z.array(gitData),
  changelogs: z.array(z.string()).describe("One for each checkout with changes, in the git plugin's format."),
});

export const jenkinsResult = z.enum(RESULTS);

/** `name` stands for the description too. */
export const runPart = z.enum(['changes', 'variables', 'name']);
export type RunPart = z.infer<typeof runPart>;

export const runDetails = basics.extend({
  displayName: z.string().nullable(),
  description: z.string().nullable(),
  variables: z.record(z.string(), z.string()).describe('What a Pipeline has assigned to `env`.'),
  configurations: z.array(basics.extend({ name: z.string(), result: jenkinsResult })).describe('Of a matrix.'),
  lacks: z
    .array(runPart)
    .optional()
    .describe('What is left out. A script that reads it fails, unless it can be fetched.'),
});
export type RunDetails = z.infer<typeof runDetails>;

interface Change {
  commitId?: string;
  comment?: string;
  date?: string | null;
  authorEmail?: string | null;
  author?: { fullName?: string };
  paths?: { editType?: string; file?: string }[];
}
type ChangeSet = { kind?: string | null; items?: Change[] };
type Revision = { SHA1?: string; branch?: { name?: string | null }[] };

interface Action {
  environment?: Record<string, string>;
  remoteUrls?: string[];
  lastBuiltRevision?: Revision | null;
  buildsByBranchName?: Record<string, { buildNumber?: number; revision?: Revision; marked?: Revision }>;
}

export interface DetailedRun {
  number: number;
  url?: string;
  result?: string | null;
  timestamp?: number;
  duration?: number;
  displayName?: string;
  description?: string | null;
  actions?: (Action | null)[];
  changeSet?: ChangeSet | null;
  changeSets?: ChangeSet[];
  runs?: (DetailedRun | null)[];
}

const GIT =
  'remoteUrls,lastBuiltRevision[SHA1,branch[name]],buildsByBranchName[buildNumber,revision[SHA1],marked[SHA1]]';
const CHANGES = 'kind,items[commitId,comment,date,authorEmail,author[fullName],paths[editType,file]]';

/** `actions` are further fields of the run's actions. */
export function detailFields(actions: string, withChanges: boolean): string {
  const basic = `number,result,timestamp,duration${withChanges ? `,changeSet[${CHANGES}],changeSets[${CHANGES}]` : ''}`;
  return `${basic},displayName,description,actions[${actions},environment,${GIT}],runs[url,${basic},actions[${GIT}]]`;
}

const NO_BLOB = '0'.repeat(40);
const EDITS: Record<string, string> = { add: 'A', delete: 'D' };

function changelogEntry({ commitId, comment = '', date, authorEmail, author, paths = [] }: Change): string {
  const who = `${author?.fullName ?? ''} <${authorEmail ?? ''}> ${date ?? ''}`;
  const message = comment.replace(/\n$/, '').replace(/^/gm, '    ');
  const files = paths.map(
    ({ editType = '', file }) => `:100644 100644 ${NO_BLOB} ${NO_BLOB} ${EDITS[editType] ?? 'M'}\t${file}\n`,
  );
  return `commit ${commitId}\nauthor ${who}\ncommitter ${who}\n\n${message}\n\n${files.join('')}\n`;
}

function gitDataIn({ number, actions = [] }: DetailedRun): unknown[] {
  return actions.flatMap((action) => {
    const { SHA1: last, branch: names } = action?.lastBuiltRevision ?? {};
    if (!action || !last) return [];
    const branches = Object.entries(action.buildsByBranchName ?? {}).map(
      ([branch, { buildNumber, revision, marked }]) => ({
        branch,
        commit: revision?.SHA1,
        ...(marked?.SHA1 !== revision?.SHA1 && { marked: marked?.SHA1 }),
        number: buildNumber,
      }),
    );
    return {
      urls: action.remoteUrls ?? [],
      last: { branch: names?.[0]?.name ?? null, commit: last, number },
      branches,
    };
  });
}

/** Null if the answer is not that of a Jenkins. A matrix lists an earlier build's run for a configuration that it skipped. */
export function readRunDetails(run: DetailedRun): RunDetails | null {
  const basicsOf = (each: DetailedRun) => ({
    startedAt: each.timestamp,
    durationMs: each.duration,
    git: gitDataIn(each).filter((data) => gitData.safeParse(data).success),
    changelogs: [each.changeSet, ...(each.changeSets ?? [])]
      .map((set) => (set?.kind === 'git' ? (set.items ?? []).map(changelogEntry).join('') : ''))
      .filter(Boolean),
  });
  const variables = (run.actions ?? []).flatMap((action) => Object.entries(action?.environment ?? {}));
  const parsed = runDetails.safeParse({
    ...basicsOf(run),
    displayName: run.displayName === `#${run.number}` ? null : (run.displayName ?? null),
    description: run.description ?? null,
    variables: Object.fromEntries(variables),
    configurations: (run.runs ?? []).flatMap((part) =>
      part?.number === run.number && part.result
        ? { ...basicsOf(part), name: unescape(part.url?.split('/').at(-3) ?? ''), result: part.result }
        : [],
    ),
  });
  return parsed.data ?? null;
}

/** Leaves out the changes, and the variables, if they take more than so many bytes. */
export function withinBytes<Details extends RunDetails>(details: Details, most: number): Details {
  const { changelogs, configurations, variables, lacks = [] } = details;
  const noChanges = sizeOf([changelogs, configurations.map((it) => it.changelogs)].flat(2)) > most + sizeOf([]);
  const noVariables = sizeOf(variables) > most + sizeOf({});
  if (!noChanges && !noVariables) return details;
  return {
    ...details,
    ...(noChanges && { changelogs: [], configurations: configurations.map((it) => ({ ...it, changelogs: [] })) }),
    ...(noVariables && { variables: {} }),
    lacks: [...lacks, ...(noChanges ? ['changes'] : []), ...(noVariables ? ['variables'] : [])],
  };
}
