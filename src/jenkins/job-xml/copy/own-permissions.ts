import { append, child, type Element } from '../dom/xml';

const NEEDED = [
  'Item.Read',
  'Item.Configure',
  'Item.Build',
  'Item.Cancel',
  'Item.Delete',
  'Item.Workspace',
  'Run.Update',
  'Run.Delete',
  'Run.Artifacts',
];

/** A job with permissions of its own may inherit none, which would shut our user out of its copy. */
export function admitUser(root: Element, username: string): void {
  const matrix = child(root, 'properties', 'hudson.security.AuthorizationMatrixProperty');
  if (matrix)
    for (const permission of NEEDED) append(matrix, 'permission', `USER:hudson.model.${permission}:${username}`);
}
