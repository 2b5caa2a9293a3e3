import type { Jenkins } from '../model/jenkins';
import { listCopies } from './list-copies';
import { Ours, type Scope } from './ours';
import { remove, type RemoveInput } from './remove';
import { survey } from './survey';

const OPENING = /^\/\/ Jenkins Scheduler: (survey|list-copies|remove)\r?\n.*?\[('[\w+/=', ]*')\]/;
const FAILURE =
  'java.lang.UnsupportedOperationException: The simulated Jenkins does not understand this script\n\tat Script1.run(Script1.groovy:1)\n';

/** What the script console prints. It knows the scheduler's scripts by their first line, and their input by the second. */
export function runScript(jenkins: Jenkins, script: string): string {
  if (!script) return '';
  const [, name, pieces] = OPENING.exec(script) ?? [];
  if (!pieces) return FAILURE;
  try {
    const input = JSON.parse(Buffer.from(pieces.replace(/[', ]/g, ''), 'base64').toString()) as Scope & RemoveInput;
    const ours = new Ours(jenkins, input);
    const answer = name === 'survey' ? survey(jenkins) : name === 'remove' ? remove(ours, input) : listCopies(ours);
    return `jsched-answer:${JSON.stringify(answer)}\n`;
  } catch {
    return FAILURE;
  }
}
