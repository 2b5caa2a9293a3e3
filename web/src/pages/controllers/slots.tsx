import './slots.css';
import { Lock } from 'lucide-react';
import { Link } from 'wouter';
import type { ControllerSlots } from '../../api/types';
import { to } from '../../app/address';
import { useFormats } from '../../i18n/format';
import { buildName } from '../../ui/links-and-tags';
import { blockingStatusesOf } from './controller-status';
import { useWords } from './words';

type Holder = ControllerSlots['holders'][number];
type Slot = Holder | 'alsoHeld' | 'ownJob' | 'heldBy' | 'unusable' | 'free';

/** With more slots than this, a row for each would make a long list. */
const MAX_ROWS = 12;
const MAX_SQUARES = 256;

function slotsOf(controller: ControllerSlots): Slot[] {
  const { holders, otherLoad, slots } = controller;
  const many = (count: number, slot: Slot) => Array<Slot>(Math.max(0, Math.min(count, MAX_SQUARES))).fill(slot);
  const taken = [
    ...holders.flatMap((holder) => [holder, ...many(holder.slots - 1, 'alsoHeld')]),
    ...many(otherLoad, 'ownJob'),
  ];
  const rest =
    blockingStatusesOf(controller).length > 0 ? 'unusable' : holders.some(({ locks }) => locks) ? 'heldBy' : 'free';
  return [...taken, ...many(slots - taken.length, rest)].slice(0, MAX_SQUARES);
}

function OccupiedSlot({
  holder: { build, since, locks, starting },
  now,
  square,
}: {
  holder: Holder;
  now: string;
  square: boolean;
}) {
  const [t, format] = [useWords(), useFormats()];
  if (!build)
    return (
      <span className="slot" data-slot="otherTenant" title={t.otherTenant}>
        {!square && t.otherTenant}
      </span>
    );
  const ranMs = Math.max(0, Date.parse(now) - Date.parse(since));
  const name = buildName(build);
  const common = {
    href: to.build(build.id),
    className: 'slot',
    title: name,
    'data-slot': 'build',
    'data-tone': build.attempt > 1 ? 'odd' : 'busy',
  };
  if (square) return <Link {...common} aria-label={name} />;
  return (
    <Link {...common}>
      {build.usualMs !== null && !starting && (
        <span className="slot-progress" style={{ width: `${Math.min(100, (100 * ranMs) / build.usualMs)}%` }} />
      )}
      {locks && <Lock size={12} />}
      <span className="clip">
        {name} {build.attempt > 1 && `· ${t.again({ number: build.attempt })}`}
      </span>
      <span className="slot-time">{format.seconds(Math.floor(ranMs / 1000))}</span>
    </Link>
  );
}

/** A controller's slots, each with the build that holds it and how far that is by its job's usual duration. */
export function Slots({ controller, now, compact }: { controller: ControllerSlots; now: string; compact?: boolean }) {
  const t = useWords();
  const slots = slotsOf(controller);
  const square = Boolean(compact) || slots.length > MAX_ROWS;
  return (
    <ul className="slots" data-squares={square}>
      {slots.map((slot, index) =>
        typeof slot === 'string' ? (
          <li key={index} className="slot" data-slot={slot} title={t[slot]}>
            {!square && t[slot]}
          </li>
        ) : (
          <li key={`${slot.build?.id ?? index} ${slot.since}`}>
            <OccupiedSlot holder={slot} now={now} square={square} />
          </li>
        ),
      )}
    </ul>
  );
}
