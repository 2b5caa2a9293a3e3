import { KB, MB, sizeOf } from '../platform/util/sizes';
import type { Lane } from './lane';

/** The most memory for one tenant's lanes. Every instance holds all lanes, each with its job version. */
export const MAX_LANE_BYTES = 32 * MB;
const BYTES_PER_LANE = KB;

export type BudgetedLane = Pick<Lane, 'key' | 'tenant' | 'version'>;

/** Counts how much memory each tenant's lanes take. */
export class LaneMemoryBudget {
  private readonly lanes = new Map<string, { tenant: string; versionId: number; bytes: number }>();
  private readonly versions = new Map<number, { lanes: number; bytes: number }>();
  private readonly totals = new Map<string, number>();

  hasRoomFor({ key, tenant }: BudgetedLane): boolean {
    return this.lanes.has(key) || (this.totals.get(tenant) ?? 0) < MAX_LANE_BYTES;
  }

  /** Returns whether the lane is new. `requirements` are only measured, so they may be JSON or parsed. */
  add({ key, tenant, version }: BudgetedLane, requirements: unknown): boolean {
    if (this.lanes.has(key)) return false;
    const bytes = BYTES_PER_LANE + sizeOf(requirements);
    const shared = this.versions.get(version.id) ?? { lanes: 0, bytes: sizeOf(version) };
    this.lanes.set(key, { tenant, versionId: version.id, bytes });
    this.versions.set(version.id, shared);
    this.addToTotal(tenant, bytes + (shared.lanes++ === 0 ? shared.bytes : 0));
    return true;
  }

  remove(key: string): void {
    const lane = this.lanes.get(key);
    const shared = lane && this.versions.get(lane.versionId);
    if (!lane || !shared) return;
    this.lanes.delete(key);
    if (--shared.lanes === 0) this.versions.delete(lane.versionId);
    this.addToTotal(lane.tenant, -lane.bytes - (shared.lanes === 0 ? shared.bytes : 0));
  }

  private addToTotal(tenant: string, bytes: number): void {
    this.totals.set(tenant, (this.totals.get(tenant) ?? 0) + bytes);
  }
}
