import type { Jenkins } from '../model/jenkins';
import { labelOf } from '../model/queue';
import { listCopies } from './list-copies';
import { type CleanupScope, ManagedJobs } from './managed-jobs';
import { remove, type RemoveInput } from './remove';
import { survey } from './survey';

const OPENING = /^\/\/ Jenkins Scheduler: ([\w-]+)\r?\n.*?\[('[\w+/=', ]*')\]/;
const FAILURE =
  'java.lang.UnsupportedOperationException: The simulated Jenkins does not understand this script\n\tat Script1.run(Script1.groovy:1)\n';

type Input = CleanupScope &
  RemoveInput & {
    name: string;
    id: number;
    next: number;
    job: string;
    number: number;
    names: string[];
    labels: string[] | null;
    sources: object;
  };

const SCRIPTS: Record<string, (jenkins: Jenkins, input: Input) => unknown> = {
  survey,
  'list-copies': (jenkins, input) => listCopies(new ManagedJobs(jenkins, input)),
  remove: (jenkins, input) => remove(new ManagedJobs(jenkins, input), input),
  'encrypt-parameters': ({ items }, { job, number, names }) => {
    const run = items.named(job)?.runs.find((it) => it.number === number);
    for (const value of run?.record.parameters ?? []) if (names.includes(value.name)) value.type = 'Password';
    run?.save();
    return run && names.length;
  },
  'set-up-node': ({ node, queue }, { labels }) => {
    node.addedLabels = labels;
    queue.maintain();
    return true;
  },
  'load-hook': ({ hookParts, session }, { installationId, sources }) => ({
    session,
    parts: hookParts.load(installationId, Object.keys(sources)),
  }),
  'unload-hook': ({ hookParts }, { installationId }) => hookParts.unload(installationId),
  'step-label': ({ queue }, { id }) => {
    const item = queue.find(id);
    return { label: (item && labelOf(item)) || null };
  },
  'time-zone': () => 'Etc/UTC',
  'raise-number': ({ items }, { name, next }) => items.named(name)?.raiseBuildNumber(next),
};

/** What the script console prints. It knows the scheduler's scripts by their first line, and their input by the second. */
export function runScript(jenkins: Jenkins, script: string): string {
  if (!script) return '';
  const [, name = '', pieces] = OPENING.exec(script) ?? [];
  if (!pieces) return FAILURE;
  try {
    const input = JSON.parse(Buffer.from(pieces.replace(/[', ]/g, ''), 'base64').toString()) as Input;
    const answer = SCRIPTS[name]?.(jenkins, input);
    return answer === undefined ? FAILURE : `jsched-answer:${JSON.stringify(answer)}\n`;
  } catch {
    return FAILURE;
  }
}
