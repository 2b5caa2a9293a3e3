import type { WebhookBody } from '../callbacks/webhooks/webhooks.dto';
import type { Capabilities, Requirements } from '../fleet/capabilities/capabilities';
import type { ControllerBody } from '../fleet/controllers/controllers.dto';
import type { FleetSettings } from '../fleet/controllers/fleet-settings';
import type { TenantBody } from '../gateway/tenants/tenants.dto';
import type { ThrottleBody } from '../intake/flow-control/throttles.dto';
import type { ResourceBody } from '../intake/locks/locks.dto';
import type { JobBody } from '../jobs/jobs.dto';
import type { SchedulingPolicy } from '../jobs/scheduling-policy';
import type { PoolSpec } from '../operations/pools/pools.dto';
import type { SchedulingSettings } from '../queue/scheduling-config';
import { route } from './client/api-client';

/* The kinds of resource that `apply` and the `save` commands write, each with its fields. */

/**
 * How a value in YAML is read. The scheduler judges what it holds.
 * - `text` is trimmed, and `${NAME}` in it comes from the environment. `prose` is the same, but may look like anything.
 * - `keyword` is text whose letter case makes no difference. `word` is text in a list that never holds a comma.
 * - `template` is text whose `$NAME` and `${NAME}` are a build's parameters, and so are left for the scheduler.
 * - `verbatim` stays as it is written. `secret` may only name an environment variable.
 * - A null counts as left out, except for a list that is `nullable`.
 */
export type Scalar =
  'text' | 'prose' | 'keyword' | 'word' | 'template' | 'verbatim' | 'secret' | 'integer' | 'share' | 'boolean';
export type Shape = Scalar | { list: Scalar; nullable?: true } | { table: Shape } | { fields: Record<string, Shape> };

/** A field that is added to a request's body does not compile until it is listed here. */
type FieldsOf<Body> = Record<keyof Body, Shape>;

const capabilities: FieldsOf<Capabilities> = {
  labels: { list: 'word' },
  languages: { list: 'word' },
  tools: { table: { list: 'word' } },
};
const requires: FieldsOf<Requirements> = { labels: 'text', language: 'word', tools: { table: 'text' } };

const controller: FieldsOf<ControllerBody> = {
  url: 'text',
  username: 'text',
  apiToken: 'secret',
  password: 'secret',
  caCertificate: 'text',
  capabilities: { fields: capabilities },
  tenants: { list: 'word', nullable: true },
  loadHook: 'boolean',
};
const pool: FieldsOf<PoolSpec> = {
  template: 'verbatim',
  capabilities: { fields: capabilities },
  tenants: { list: 'word', nullable: true },
  executors: 'integer',
  min: 'integer',
  spare: 'integer',
  max: 'integer',
  idleTimeout: 'text',
  startTimeout: 'text',
  acceptArtifactLoss: 'boolean',
};
const policy: FieldsOf<SchedulingPolicy> = {
  affinity: 'keyword',
  affinityWait: 'text',
  warmUp: 'integer',
  longAfter: 'text',
  priority: 'integer',
  ageing: 'text',
};
const scheduling: FieldsOf<SchedulingSettings> = {
  ...policy,
  lockShare: 'share',
  maxStarting: 'integer',
  backlogLimit: 'integer',
};
const fleet: FieldsOf<FleetSettings> = {
  requireApproval: 'boolean',
  loadHook: 'boolean',
  cleanBelow: 'text',
  stopBelow: 'text',
  keepWorkspaces: 'text',
  keepExecutions: 'text',
  keepExecutionsStated: 'boolean',
};
const tenant: FieldsOf<TenantBody> = {
  description: 'prose',
  disabled: 'boolean',
  shared: 'boolean',
  weight: 'integer',
  maxRunning: 'integer',
  maxPriority: 'integer',
  backlogLimit: 'integer',
  onLoss: 'keyword',
};
const job: FieldsOf<JobBody> = {
  configXml: 'verbatim',
  requires: { fields: requires },
  onLoss: 'keyword',
  lossTimeout: 'text',
  waitTimeout: 'text',
  runTimeout: 'text',
  slots: 'integer',
  ...policy,
  concurrency: { fields: { group: 'template', limit: 'integer', replace: 'boolean' } },
  fleetBuildNumber: 'boolean',
  expandParameters: 'boolean',
  secretParameters: { list: 'word' },
  uses: { fields: { credentials: { list: 'text' }, installations: { list: 'text' }, ignore: { list: 'text' } } },
  copyArtifacts: 'boolean',
  disabled: 'boolean',
  triggers: 'boolean',
};
const resource: FieldsOf<ResourceBody> = {
  description: 'prose',
  labels: { list: 'word' },
  properties: { table: 'prose' },
  reservedBy: 'prose',
};
const throttle: FieldsOf<ThrottleBody> = { maxTotal: 'integer', maxPerNode: 'integer', perLabel: { table: 'integer' } };
const webhook: FieldsOf<WebhookBody> = {
  url: 'text',
  events: { list: 'keyword' },
  jobs: { list: 'text' },
  secret: 'secret',
};

/** What can be saved, in the order of applying. Controllers go first, as only saving tests their credentials. */
export const SHAPES = { controller, fleet, scheduling, tenant, pool, resource, throttle, job, webhook };
export type Kind = keyof typeof SHAPES;
export const KINDS = Object.keys(SHAPES) as Kind[];

/** Whether the kind is a singleton, whose name is empty. */
export const isSingle = (kind: Kind): boolean => kind === 'fleet' || kind === 'scheduling';

export const belongsToTenant = (kind: Kind): boolean => ['job', 'resource', 'throttle', 'webhook'].includes(kind);

export const sectionOf = (kind: Kind): string => (isSingle(kind) ? kind : `${kind}s`);
export const pathOf = (kind: Kind, name: string): string => (isSingle(kind) ? `/${kind}` : route`/${kind}s/${name}`);
export const titleOf = (kind: Kind, name: string): string => (isSingle(kind) ? kind : `${kind} ${name}`);
