import { etagOf } from '../../gateway/http/precondition';
import type { Controller } from './controller.entity';

/** Every save by an operator raises the revision. The tenants count too, as they also change with the controller's pool and when a tenant is removed. */
export const controllerEtag = ({ id, revision, tenants }: Pick<Controller, 'id' | 'revision' | 'tenants'>): string =>
  etagOf(id, revision, tenants);
