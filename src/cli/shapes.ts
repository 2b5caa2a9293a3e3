import type { WebhookBody } from '../callbacks/callbacks.dto';
import type { Capabilities, Requires } from '../fleet/capabilities';
import type { ControllerBody } from '../fleet/fleet.dto';
import type { JobBody } from '../jobs/jobs.dto';
import type { TenantBody } from '../tenants/tenants.dto';
import { route } from './client/api';

/**
 * How a value in YAML is read. The scheduler judges what it holds.
 * - `text` is trimmed, and `${NAME}` in it comes from the environment. `prose` is the same, but may look like anything.
 * - `keyword` is text whose letter case makes no difference. `word` is text in a list that never holds a comma.
 * - `verbatim` stays as it is written. `secret` may only name an environment variable.
 */
export type Scalar = 'text' | 'prose' | 'keyword' | 'word' | 'verbatim' | 'secret' | 'integer' | 'boolean';
export type Shape = Scalar | { list: Scalar } | { table: Shape } | { fields: Record<string, Shape> };

/** A field that is added to a request's body does not compile until it is listed here. */
type FieldsOf<Body> = Record<keyof Body, Shape>;

const capabilities: FieldsOf<Capabilities> = {
  labels: { list: 'word' },
  languages: { list: 'word' },
  tools: { table: { list: 'word' } },
};
const requires: FieldsOf<Requires> = { labels: 'text', language: 'word', tools: { table: 'text' } };

const controller: FieldsOf<ControllerBody> = {
  url: 'text',
  username: 'text',
  apiToken: 'secret',
  password: 'secret',
  caCertificate: 'text',
  capabilities: { fields: capabilities },
  tenants: { list: 'word' },
};
const tenant: FieldsOf<TenantBody> = {
  description: 'prose',
  disabled: 'boolean',
  weight: 'integer',
  maxRunning: 'integer',
  maxPriority: 'integer',
  backlogLimit: 'integer',
};
const job: FieldsOf<JobBody> = {
  configXml: 'verbatim',
  requires: { fields: requires },
  onLoss: 'keyword',
  lossTimeout: 'text',
  waitTimeout: 'text',
  runTimeout: 'text',
  slots: 'integer',
  affinity: 'keyword',
  affinityWait: 'text',
  warmUp: 'integer',
  longAfter: 'keyword',
  priority: 'integer',
  ageing: 'text',
  concurrency: { fields: { group: 'verbatim', limit: 'integer', replace: 'boolean' } },
  fleetBuildNumber: 'boolean',
  expandParameters: 'boolean',
  secretParameters: { list: 'word' },
  disabled: 'boolean',
};
const webhook: FieldsOf<WebhookBody> = {
  url: 'text',
  events: { list: 'keyword' },
  jobs: { list: 'text' },
  secret: 'secret',
};

/** What can be saved by name, in the order of applying. Only saving tries a controller's credentials, so they go first. */
export const SHAPES = { controller, tenant, job, webhook };
export type Kind = keyof typeof SHAPES;
export const KINDS = Object.keys(SHAPES) as Kind[];

export const pathOf = (kind: Kind, name: string): string => route`/${kind}s/${name}`;
