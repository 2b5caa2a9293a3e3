import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { ControllerInventory } from '../../jenkins/client/script-calls';
import { clipped } from '../../platform/database/clipped-text';
import type { Space } from '../../platform/util/free-space';
import type { Capabilities } from '../capabilities/capabilities';
import type { InstalledHook, LoadedHook } from '../hook/hook-reports';
import type { Backoff } from './backoff.entity';
import type { ControllerNodes } from './controller-nodes';

export const HEALTH_STATES = ['up', 'suspect', 'down'] as const;
export type HealthState = (typeof HEALTH_STATES)[number];

/** The `versionId` of a backoff that keeps every job off its controller. */
export const ALL_JOBS = 0;

/** Keeps a controller's slots free, as they come, for a waiting build that needs several. */
export interface SlotReservation {
  buildId: number;
  jobId: number;
  tenant: string;
  slots: number;
  priority: number;
  /** When the build was accepted, in milliseconds, and its job's `ageing`. */
  since: number;
  ageing: number;
}

/** An operator's drain. From the deadline (ISO text) on, builds that may be rerun are moved elsewhere. */
export interface Drain {
  by: string | null;
  reason: string | null;
  deadline: string | null;
}

/** The operation that has the controller to itself. */
export interface Maintenance extends Pick<Drain, 'deadline'> {
  operationId: number;
  kind: string;
}

/** A Jenkins that is registered in the fleet. */
@Entity('controllers')
export class Controller {
  @PrimaryGeneratedColumn() id!: number;
  @Column('varchar') name!: string;
  @Column('varchar') nameKey!: string;
  /** Rises when the address or the credentials change. What was observed under an older revision is not recorded. */
  @Column('int') revision!: number;
  @Column('varchar') url!: string;
  /** Another address that its hook reports. It is not used until an operator approves it. */
  @Column('varchar', { nullable: true }) proposedUrl!: string | null;
  @Column('varchar') username!: string;
  /** The API token or password, encrypted. */
  @Column('text') secret!: string;
  @Column('text', { nullable: true }) caCertificate!: string | null;
  /** The address and the credentials came with an enrolment token, and no operator has replaced them. */
  @Column('boolean') enrolled!: boolean;
  /** The SHA-256 of the secret by which its hook is recognised. */
  @Column('char', { nullable: true }) hookKey!: string | null;
  /** False if an operator forbids loading the hook into it. */
  @Column('boolean') loadHook!: boolean;
  @Column('simple-json', { nullable: true }) installedHook!: InstalledHook | null;
  @Column('simple-json', { nullable: true }) loadedHook!: LoadedHook | null;
  /** The pool that started the controller, and the pod that it runs in. */
  @Column('varchar', { nullable: true }) pool!: string | null;
  @Column('varchar', { nullable: true }) pod!: string | null;
  /** What became of its pod. Once this is set the controller is down, whatever it answers. */
  @Column('text', { nullable: true, transformer: clipped }) gone!: string | null;
  /** What placement goes by: what the controller `reported`, overridden by what an operator `stated`. */
  @Column('simple-json') capabilities!: Capabilities;
  /** The column allows null, but every row has a value. */
  @Column('simple-json', { nullable: true }) stated!: Capabilities;
  @Column('simple-json', { nullable: true }) reported!: Capabilities | null;
  /** The only tenants whose builds it takes. Null if it serves the tenants that share controllers. */
  @Column('simple-json', { nullable: true }) tenants!: string[] | null;
  /** The controller starts no builds, as it is not `approved`, or has a `drain` or `maintenance`. */
  @Column('boolean') drained!: boolean;
  @Column('boolean') approved!: boolean;
  @Column('simple-json', { nullable: true }) drain!: Drain | null;
  @Column('simple-json', { nullable: true }) maintenance!: Maintenance | null;
  @Column('simple-json', { nullable: true }) reservation!: SlotReservation | null;
  /** After a restore, the keys of the locks that are held there without a claim, each with its holder. */
  @Column('simple-json', { nullable: true }) forgottenLocks!: [string, string][] | 'unheard' | null;

  @Column('varchar') state!: HealthState;
  /** Why the controller isn't up. */
  @Column('text', { nullable: true, transformer: clipped }) problem!: string | null;
  @Column('datetime', { nullable: true }) downSince!: Date | null;
  /** Reruns of its builds are suspended, as the controller fell silent together with most of the fleet. */
  @Column('boolean', { name: 'braked' }) rerunsSuspended!: boolean;
  /** The `X-Jenkins-Session` under which it was last reconciled. */
  @Column('varchar', { nullable: true }) session!: string | null;
  /** Tells that process from another with the same session. See `JenkinsProcess`. */
  @Column('varchar', { nullable: true }) identity!: string | null;
  @Column('varchar', { nullable: true }) version!: string | null;
  @Column('int') executors!: number;
  /** Slots taken by executions that belong to no open attempt. */
  @Column('int') otherLoad!: number;
  /** Why Jenkins itself starts nothing: someone took it offline or is shutting it down. */
  @Column('text', { nullable: true, transformer: clipped }) paused!: string | null;
  /** Null if the user may not read the plugins. */
  @Column('simple-json', { nullable: true }) plugins!: Record<string, string> | null;
  @Column('simple-json', { nullable: true }) disk!: (Space & { at: string }) | null;
  /** Null if the user may not use the script console. */
  @Column('simple-json', { nullable: true }) inventory!: ControllerInventory | null;
  /** Null until its first poll. */
  @Column('simple-json', { nullable: true }) nodes!: ControllerNodes | null;
  @Column('datetime') createdAt!: Date;

  // The rest are no columns. `FleetService` derives them.
  backoffs!: Backoff[];
  /** Its free space is below the fleet's `stopBelow`. */
  diskFull!: boolean;
  /** The fleet's `loadHook`. */
  fleetLoadsHook!: boolean;
  /** A running operation has yet to drain the controller. */
  awaitsMaintenance!: boolean;
  /** The names of the tenants that share controllers. */
  sharing!: ReadonlySet<string>;
}

/** Says whose builds a controller or a pool takes. */
export type TenantScope = Pick<Controller, 'tenants' | 'sharing'>;

export const servesTenant = ({ tenants, sharing }: TenantScope, tenant: string): boolean =>
  tenants?.includes(tenant) ?? sharing.has(tenant);

/** Why a controller or a pool doesn't serve a tenant, in words that follow its name. */
export const whyTenantIsNotServed = ({ tenants }: TenantScope): string =>
  tenants ? 'is kept for other tenants' : 'serves only the tenants that share';

/** What an operator does for a tenant that these controllers, which fit otherwise, don't serve. */
export function adviceForUnservedTenant(refusing: TenantScope[], tenant: string): string {
  const share = refusing.some(({ tenants }) => !tenants)
    ? `, or lets it share with "jsched tenants save ${tenant} --shared yes"`
    : '';
  return `gives the tenant a controller with "jsched controllers register NAME --tenants ${tenant}"${share}`;
}
