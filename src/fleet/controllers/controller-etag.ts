import { etagOf } from '../../gateway/http/precondition';
import type { Controller } from './controller.entity';

/** Every save by an operator raises the revision. Its tenants also change with its pool, and when one is removed. */
export const controllerEtag = ({ id, revision, tenants }: Pick<Controller, 'id' | 'revision' | 'tenants'>): string =>
  etagOf(id, revision, tenants);
