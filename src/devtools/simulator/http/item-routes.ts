import { element, setChild } from '../config/xml';
import { findRun } from '../model/history';
import { encodeSegment, type Item } from '../model/item';
import { nameProblem } from '../model/item-tree';
import { content, empty, failure, JSON_TYPE, notFound, oops, type Reply, ReplyError } from './reply';
import type { Request } from './request';
import { runRoute } from './run-routes';
import { trigger } from './trigger';
import { wipeWorkspace, workspaceFile } from './workspaces';

/* The routes below `/job/`, and `createItem`. */

const LONGEST_FILE_NAME_BYTES = 255;

export function itemRoute(request: Request): Reply {
  const { jenkins, segments } = request;
  let item: Item | undefined;
  // A job's own `url` repeats the spelling of the request.
  let path = '';
  while (segments[0] === 'job') {
    const [, name = ''] = segments.splice(0, 2);
    item = jenkins.items.find(item, name);
    if (!item || !request.may('Job/Read')) return notFound();
    path += `job/${encodeSegment(name)}/`;
  }
  if (!item) return notFound();
  switch (request.rest) {
    case '':
      return request.method === 'DELETE' ? remove(request, item, empty(204)) : request.indexPage(item.fullName);
    case 'api/json':
      return request.json(request.beans.item(item, path));
    case 'config.xml':
      return request.method === 'POST' ? updateConfig(request, item) : readConfig(request, item);
    case 'submitDescription':
      request.requirePost('Job/Configure');
      setDescription(item, request.parameters.get('description'));
      return request.redirect(item.path);
    case 'doDelete':
      request.requirePost();
      return remove(request, item, request.redirect(item.parent?.path ?? ''));
    case 'confirmRename':
      request.requirePost('Job/Configure');
      jenkins.items.rename(item, freeName(request, item.parent, request.parameters.get('newName') ?? '', item));
      return request.redirect(item.path.slice(0, -1));
    default:
      if (item.kind.name !== 'folder') return jobRoute(request, item);
      return request.rest === 'createItem' ? createItem(request, item) : notFound();
  }
}

function jobRoute(request: Request, job: Item): Reply {
  const { queue } = request.jenkins;
  const [first = ''] = request.segments;
  if (request.rest === 'build' || request.rest === 'buildWithParameters') return trigger(request, job);
  if (request.rest === 'contextMenu') return contextMenu(request, job);
  if (request.rest === 'disable' || request.rest === 'enable') {
    request.requirePost('Job/Configure');
    // Jenkins cancels one item only. The others are dropped when their turn comes.
    const [queued] = request.rest === 'disable' && !job.disabled ? queue.itemsOf(job) : [];
    if (queued) queue.cancel(queued);
    setChild(job.config, element('disabled', String(request.rest === 'disable')));
    job.save();
    return request.redirect(job.path);
  }
  request.segments.shift();
  if (job.kind.name !== 'pipeline' && first === 'ws') return workspaceFile(request, job.runs.at(-1)?.record.workspace);
  if (job.kind.name !== 'pipeline' && first === 'doWipeOutWorkspace') return wipeWorkspace(request, job);
  const run = findRun(job, first);
  return run ? runRoute(request, run) : notFound();
}

function contextMenu(request: Request, job: Item): Reply {
  const links = {
    changes: true,
    'build?delay=0sec': job.buildable && request.may('Job/Build'),
    configure: request.may('Job/Configure'),
    doDelete: request.may('Job/Delete'),
  };
  const root = `${request.jenkins.settings.contextPath}/${job.path}`;
  const items = Object.entries(links).flatMap(([link, offered]) => (offered ? { url: root + link } : []));
  return content(JSON_TYPE, JSON.stringify({ items }));
}

export function createItem(request: Request, parent: Item | undefined): Reply {
  const { jenkins, parameters } = request;
  request.requirePost('Job/Create');
  const copying = parameters.get('mode') === 'copy';
  if (!request.contentType && !copying) return failure('No Content-Type header set');
  const given = parameters.get('name');
  if (given === null) return failure("Query parameter 'name' is required");
  const name = freeName(request, parent, given);
  if (copying) {
    const source = jenkins.items.find(parent, parameters.get('from') ?? '');
    if (!source) return failure(`No such job: ${parameters.get('from')}`);
    return request.redirect(
      `${jenkins.items.create(parent, name, structuredClone(source.config), true).path}configure`,
    );
  }
  if (!/^(application|text)\/xml/.test(request.contentType)) return failure('No mode given');
  const xml = request.body.toString();
  jenkins.savePosted(jenkins.items.create(parent, name, jenkins.readConfig(xml)), xml);
  return empty();
}

function freeName(request: Request, parent: Item | undefined, given: string, owner?: Item): string {
  const name = given.trim();
  const problem = nameProblem(name);
  if (problem) throw new ReplyError(failure(problem));
  const taken = request.jenkins.items.find(parent, name);
  if (taken && !request.may('Job/Read')) throw new ReplyError(failure(''));
  if (taken && taken !== owner) throw new ReplyError(failure(`A job already exists with the name ‘${name}’`));
  if (Buffer.byteLength(name) > LONGEST_FILE_NAME_BYTES) throw new ReplyError(oops());
  return name;
}

function readConfig(request: Request, item: Item): Reply {
  request.require('Job/Configure');
  return content('application/xml', request.jenkins.writeConfig(item));
}

function updateConfig(request: Request, item: Item): Reply {
  const { jenkins, contentType } = request;
  request.require('Job/Configure');
  if (request.isForm) return oops();
  const utf8 = !contentType || /charset="?utf-8/i.test(contentType);
  const xml = request.body.toString(utf8 ? 'utf8' : 'latin1');
  const config = jenkins.readConfig(xml);
  if (config.name !== item.config.name) return oops();
  Object.assign(item.record, { config, heldUntilSaved: false });
  jenkins.savePosted(item, xml);
  jenkins.queue.maintain();
  return empty();
}

function setDescription(item: Item, description: string | null): void {
  if (description === null) item.config.children = item.config.children.filter(({ name }) => name !== 'description');
  else setChild(item.config, element('description', description));
  item.save();
}

function remove(request: Request, item: Item, reply: Reply): Reply {
  request.require('Job/Delete');
  request.jenkins.delete(item);
  return reply;
}
