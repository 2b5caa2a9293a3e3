import { toBuffer } from '../bytes';
import { maySubmit } from '../model/gates';
import { deleteRun } from '../model/history';
import { NODE_BLOCK_ID, type PendingInput, type Run } from '../model/run';
import { consoleText, progressiveText } from './logs';
import { containerPage, content, empty, failure, notFound, page, type Reply, ReplyError } from './reply';
import type { Request } from './request';
import { submittedValues } from './trigger';
import { workspaceFile } from './workspaces';

/* The routes of one run: its JSON, log, artifacts and inputs, and stopping it. */

export function runRoute(request: Request, run: Run): Reply {
  const { runs } = request.jenkins;
  if (request.segments[0] === 'artifact') return artifact(request, run);
  if (request.segments[0] === 'input') return inputRoute(request, run);
  if (run.record.pipeline && request.rest.startsWith(`execution/node/${NODE_BLOCK_ID}/ws/`)) {
    request.segments.splice(0, 4);
    return workspaceFile(request, run.record.workspace);
  }
  switch (request.rest) {
    case '':
      return request.indexPage(`${run.job.fullName} #${run.number}`);
    case 'api/json':
      return request.json(request.beans.run(run));
    case 'buildNumber':
      return content('text/plain;charset=US-ASCII', String(run.number));
    case 'consoleText':
      return consoleText(run);
    case 'logText/progressiveText':
      return progressiveText(request, run);
    case 'logText/progressiveHtml':
      return progressiveText(request, run, 'html');
    case 'stop':
      request.requirePost(run.finished ? undefined : 'Job/Cancel');
      runs.stop(run);
      return request.redirect(run.path);
    case 'term':
    case 'kill':
      if (run.job.kind.name !== 'pipeline') return request.redirect(`${run.path}${request.rest}/`);
      request.requirePost();
      if (request.may('Job/Cancel')) runs[request.rest](run);
      return request.redirect(run.path);
    case 'submitDescription':
      request.requirePost('Run/Update');
      run.record.description = request.parameters.get('description');
      run.save();
      return request.redirect(run.path);
    case 'toggleLogKeep':
      request.requirePost(run.record.keepLog ? 'Run/Delete' : 'Run/Update');
      run.record.keepLog = !run.record.keepLog;
      run.save();
      return request.redirect(run.path);
    case 'doDelete':
      request.requirePost('Run/Delete');
      if (!run.finished) return page(200, 'Deletion of the build failed');
      deleteRun(run);
      return request.redirect(run.job.path);
    default:
      return notFound();
  }
}

function artifact(request: Request, { record }: Run): Reply {
  request.segments.shift();
  const file = Object.hasOwn(record.artifacts, request.rest) ? record.artifacts[request.rest] : undefined;
  if (file === undefined) return notFound();
  return content(request.rest.endsWith('.txt') ? 'text/plain' : 'application/octet-stream', toBuffer(file));
}

function requireSubmitter(request: Request, input: PendingInput): void {
  const { submitter } = input;
  request.requirePost();
  if (maySubmit(request.jenkins, input)) return;
  throw new ReplyError(
    failure(`You need to ${submitter ? `be ${submitter}` : 'have Job/Build permissions'} to submit this.`),
  );
}

function inputRoute(request: Request, run: Run): Reply {
  const [, id] = request.segments.splice(0, 2);
  const input = [...run.inputs].find((each) => each.id === id);
  if (!input) return notFound();
  switch (request.rest) {
    case 'abort':
      request.requirePost('Job/Cancel');
      input.abort();
      return empty();
    case 'proceedEmpty':
      requireSubmitter(request, input);
      input.proceed([]);
      return empty();
    case 'proceed': {
      requireSubmitter(request, input);
      const submitted = request.submittedValues();
      if (!submitted) return containerPage(400, 'This page expects a form submission');
      input.proceed(submittedValues(input.parameters, submitted));
      return empty();
    }
    default:
      return notFound();
  }
}
