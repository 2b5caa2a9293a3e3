import { describeArtifacts, receiveArtifact } from '../model/copies';
import { history, ticket } from '../model/fleet-history';
import { answerGate } from '../model/gates';
import type { Jenkins } from '../model/jenkins';
import { scriptBegun, supersede } from '../model/supersede';
import { content, JSON_TYPE, notFound, oops, type Reply } from './reply';
import type { Request } from './request';

/* The routes `/jsched-NAME/` of the hook's parts. */

interface HookRoute {
  /** The route exists only while this part runs. */
  part: string;
  /** The body is a file, and the input travels in the query. */
  upload?: true;
  answer(jenkins: Jenkins, input: never, body: Buffer): object | Promise<object>;
}

const ROUTES = new Map<string, HookRoute>(
  Object.entries({
    gate: { part: 'gates', answer: answerGate },
    history: { part: 'history', answer: history },
    ticket: { part: 'history', answer: ticket },
    questions: { part: 'questions', answer: ({ questions }, input) => questions.list(input) },
    reply: { part: 'questions', answer: ({ questions }, input) => questions.reply(input) },
    supersede: { part: 'supersede', answer: supersede },
    'script-begun': { part: 'supersede', answer: scriptBegun },
    artifacts: { part: 'copies', answer: describeArtifacts },
    'copy-artifact': { part: 'copies', upload: true, answer: receiveArtifact },
  } satisfies Record<string, HookRoute>),
);

export function hookRoute(request: Request): Reply | Promise<Reply> {
  const { jenkins, body } = request;
  const route = ROUTES.get(request.rest.slice('jsched-'.length));
  if (!route || !jenkins.hookParts.runs(route.part)) return notFound();
  request.requirePost();
  const input: unknown = JSON.parse(route.upload ? (request.parameters.get('input') ?? '{}') : body.toString());
  return Promise.resolve(route.answer(jenkins, input as never, body)).then(
    (answer) => content(JSON_TYPE, JSON.stringify(answer)),
    () => oops(),
  );
}
