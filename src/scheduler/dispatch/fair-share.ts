import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { freeSlotsOf, type PlacementTarget } from '../snapshot/placement-target';
import type { SlotUsage } from '../snapshot/slot-usage';

/**
 * A tenant's next build, and the controllers that it could use. Only the tenant's use of these controllers counts
 * against it.
 */
export interface FairShareClaim {
  tenant: string;
  targets: PlacementTarget[];
  buildId: number;
}

function useOf(
  { tenant, targets }: FairShareClaim,
  { now, historySince: knownSince, locks }: FleetSnapshot,
): { slots: number; slotMs: number } {
  const slotMsOf = ({ slots, placedAt }: SlotUsage, until: number) =>
    slots * Math.max(1, until - Math.max(placedAt, knownSince));
  const use = { slots: 0, slotMs: 0 };
  for (const target of targets) {
    const { running, past, reservation } = target;
    if (locks.holderOf(target)?.tenant === tenant) use.slots += Math.max(0, freeSlotsOf(target));
    if (reservation?.tenant === tenant) use.slots += reservation.slots;
    for (const it of running) {
      if (it.tenant !== tenant) continue;
      use.slots += it.slots;
      use.slotMs += slotMsOf(it, now);
    }
    for (const it of past) if (it.tenant === tenant) use.slotMs += slotMsOf(it, it.endedAt);
  }
  return use;
}

/**
 * Picks the claim of the tenant that uses the fewest slots for its weight. The tenant that has lately had the least
 * slot time for its weight gets a head start of one slot, which evens out the shares that whole slots can't express.
 */
export function pickByFairShare<Each extends FairShareClaim>(
  claims: Each[],
  snapshot: FleetSnapshot,
): Each | undefined {
  if (claims.length < 2) return claims[0];
  const uses = claims.map((claim) => ({
    claim,
    weight: snapshot.config.quotaOf(claim.tenant).weight,
    ...useOf(claim, snapshot),
  }));
  const least = Math.min(...uses.map(({ slotMs, weight }) => slotMs / weight));
  const ranked = uses.map(({ claim, weight, slots, slotMs }) => ({
    claim,
    recent: slotMs / weight,
    using: slots / weight,
    counted: (slots + Number(slotMs / weight > least)) / weight,
  }));
  return ranked.sort(
    (a, b) => a.counted - b.counted || a.using - b.using || a.recent - b.recent || a.claim.buildId - b.claim.buildId,
  )[0]?.claim;
}
