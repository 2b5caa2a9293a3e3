import {
  computerBean,
  computerSetBean,
  labelBean,
  queueBean,
  rootBean,
  userBean,
  whoAmIBean,
} from '../api/controller-beans';
import { runScript } from '../scripts/console';
import { hookRoute } from './hook-routes';
import { createItem, itemRoute } from './item-routes';
import { pluginManagerRoute, updateCenterRoute } from './plugin-routes';
import {
  containerPage,
  content,
  empty,
  notFound,
  oops,
  page,
  redirect,
  type Reply,
  ReplyError,
  startingPage,
  TEXT_TYPE,
} from './reply';
import type { Request } from './request';
import { authenticationRequired, type Security } from './security';

/* Authenticates a request and routes it. The routes of the root, the queue and the node are here too. */

const LONGEST_REQUEST_LINE = 8192;
const USER_DESCRIPTION = 'user-description';

export function route(request: Request, security: Security): Reply | Promise<Reply> {
  const { contextPath } = request.jenkins.settings;
  if (request.target.length > LONGEST_REQUEST_LINE) return containerPage(414, 'URI Too Long');
  if (request.path === contextPath) return redirect(`${contextPath}/`, 301);
  if (!request.path.startsWith(`${contextPath}/`)) return containerPage(404, 'Not Found');
  if (!request.jenkins.ready) return startingPage();
  try {
    request.segments = request.path.slice(contextPath.length).split('/').filter(Boolean).map(decodeURIComponent);
    const known = security.authenticate(request);
    if (request.rest === 'whoAmI/api/json') return request.json(whoAmIBean(known));
    if (request.rest === 'logout') return security.logOut(request);
    if (request.rest === 'login') {
      return page(200, 'Sign in - Jenkins Sign in to Jenkins Username Password Keep me signed in Sign in');
    }
    if (!known) return authenticationRequired();
    request.require('Overall/Read');
    if (request.rest.startsWith('jsched-')) return hookRoute(request);
    return request.rest === 'crumbIssuer/api/json' ? security.issueCrumb(request) : rootRoute(request);
  } catch (error) {
    if (error instanceof ReplyError) return error.reply;
    return error instanceof URIError ? containerPage(400, 'Bad Request') : oops();
  }
}

function rootRoute(request: Request): Reply {
  const { jenkins, beans } = request;
  const [first, second = ''] = request.segments;
  if (first === 'job') return itemRoute(request);
  if (first === 'queue') return queueRoute(request);
  if (first === 'computer') return computerRoute(request);
  if (first === 'pluginManager') return pluginManagerRoute(request);
  if (first === 'updateCenter') return updateCenterRoute(request);
  switch (request.rest) {
    case '':
      return page(200, 'Dashboard (simulated)');
    case 'api/json':
      return request.json(rootBean(jenkins, beans));
    case 'me/api/json':
    case 'user/admin/api/json':
      return request.json(userBean(request.base, jenkins.storage.get(USER_DESCRIPTION) ?? null));
    case 'me/submitDescription':
      request.requirePost();
      jenkins.storage.put(USER_DESCRIPTION, request.parameters.get('description') ?? '');
      return request.redirect('me/');
    case `label/${second}/api/json`:
      return request.json(labelBean(jenkins, second));
    case 'createItem':
      return createItem(request, undefined);
    case 'prepareShutdown':
      request.require('Overall/Manage');
      return request.indexPage('Prepare for Shutdown');
    case 'quietDown':
    case 'cancelQuietDown':
    case 'restart':
    case 'safeRestart':
      request.requirePost('Overall/Manage');
      return administer(request);
    case 'exit':
    case 'safeExit':
      request.requirePost('Overall/Administer');
      return administer(request);
    case 'scriptText':
      request.require('Overall/Administer');
      if (request.method !== 'POST') return oops(405);
      return content(TEXT_TYPE, runScript(jenkins, request.parameters.get('script') ?? ''));
    default:
      return notFound();
  }
}

function administer(request: Request): Reply {
  const { jenkins } = request;
  const { machine, lifetime } = jenkins;
  switch (request.rest) {
    case 'quietDown':
      jenkins.quietDown = { reason: request.parameters.get('message') };
      jenkins.queue.maintain();
      break;
    case 'cancelQuietDown':
      jenkins.cancelQuietDown();
      break;
    case 'restart':
    case 'safeRestart':
      if (!jenkins.settings.canRestart) return oops();
      if (request.rest === 'restart') lifetime.after(100, () => machine.restart());
      else jenkins.whenSafe(() => machine.restart());
      break;
    case 'exit':
      lifetime.after(100, () => machine.exit());
      return content('text/plain;charset=iso-8859-1', 'Shutting down\n');
    case 'safeExit':
      jenkins.whenSafe(() => machine.exit());
      return content(TEXT_TYPE, 'Shutting down as soon as all jobs are complete\n');
  }
  return request.redirect('');
}

function queueRoute(request: Request): Reply {
  const { jenkins, beans } = request;
  const { queue } = jenkins;
  if (request.rest === 'queue/api/json') return request.json(queueBean(jenkins, beans));
  if (request.rest === 'queue/cancelItem') {
    request.requirePost();
    const item = queue.find(Number(request.parameters.get('id')));
    if (!item) return oops(404);
    if (!request.may('Job/Cancel')) return oops(422);
    if (item.stage === 'left') return oops();
    queue.cancel(item);
    return empty(204);
  }
  const [, noun, id] = request.segments.splice(0, 3);
  const item = noun === 'item' ? queue.find(Number(id)) : undefined;
  if (!item) return notFound();
  switch (request.rest) {
    case '': {
      const example = `${jenkins.settings.contextPath}/queue/item/${item.id}/api/json?tree=cancelled,executable[url]`;
      return content(TEXT_TYPE, `Queue item exists. For details check, for example, ${example}`);
    }
    case 'api/json':
      return request.json(beans.queueItem(item));
    case 'cancelQueue':
      request.requirePost();
      if (request.may('Job/Cancel')) queue.cancel(item);
      return empty(204);
    default:
      return notFound();
  }
}

function computerRoute(request: Request): Reply {
  const { jenkins, beans } = request;
  const { node } = jenkins;
  if (request.rest === 'computer/api/json') return request.json(computerSetBean(jenkins, beans));
  const [, name] = request.segments.splice(0, 2);
  if (name !== '(built-in)' && name !== '(master)') return notFound();
  if (request.rest === '') return request.indexPage('Built-In Node');
  if (request.rest === 'api/json') return request.json(computerBean(jenkins, beans));
  if (request.rest !== 'toggleOffline' && request.rest !== 'changeOfflineCause') return notFound();
  request.requirePost('Computer/Disconnect');
  const cause = { reason: request.parameters.get('offlineMessage') ?? '', since: jenkins.lifetime.now() };
  node.offline = node.offline && request.rest === 'toggleOffline' ? undefined : cause;
  jenkins.queue.maintain();
  return request.redirect(`computer/${name}/`);
}
