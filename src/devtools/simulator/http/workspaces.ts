import { toBuffer } from '../bytes';
import type { Item } from '../model/item';
import { content, page, type Reply } from './reply';
import type { Request } from './request';

/* The routes that read and wipe a workspace. */

/** A file of the workspace, or with `*plain*` a listing of its top folder. */
export function workspaceFile(request: Request, workspace: string | undefined): Reply {
  const { files } = request.jenkins;
  request.require('Job/Workspace');
  if (request.rest === '*plain*' && workspace && files.read(workspace) !== undefined) {
    const names = new Set(files.list(workspace).map((path) => path.replace(/\/.*/s, '/')));
    return content('text/plain;charset=utf-8', [...names].map((name) => `${name}\n`).join(''));
  }
  const file = files.read(`${workspace}/${request.rest}`);
  return file === undefined ? page(404, 'Error: no workspace') : content('application/octet-stream', toBuffer(file));
}

export function wipeWorkspace(request: Request, job: Item): Reply {
  request.requirePost('Job/Build');
  const workspace = job.runs.at(-1)?.record.workspace;
  if (!workspace) return page(200, 'Error: Wipe Out Workspace blocked by SCM');
  request.jenkins.files.remove(workspace);
  return request.redirect(job.path);
}
