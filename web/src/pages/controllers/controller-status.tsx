import { Group } from '@mantine/core';
import type { Controller, SlotsOf } from '../../api/types';
import { Status, type StatusCode } from '../../ui/status';

type Either = Controller | SlotsOf;

/** What keeps a controller from taking builds, the gravest first. */
export function hindrancesOf(controller: Either): StatusCode[] {
  const { state, approved, operation, drained, paused, keptOut, disk } = controller;
  const builds = 'holders' in controller ? controller.holders.length : controller.builds;
  const codes: (StatusCode | false | null | undefined)[] = [
    state !== 'up' && state,
    !approved ? 'unapproved' : operation ? 'maintenance' : drained && (builds > 0 ? 'draining' : 'drained'),
    paused !== null && 'paused',
    keptOut && 'keptOut',
    disk?.full && 'diskFull',
  ];
  return codes.filter((code) => typeof code === 'string');
}

export const slotsTaken = ({ holders, otherLoad }: SlotsOf): number =>
  holders.reduce((sum, { slots }) => sum + slots, otherLoad);

export function Condition({ controller }: { controller: Either }) {
  const codes = hindrancesOf(controller);
  return (
    <Group gap={4}>
      {(codes.length > 0 ? codes : (['up'] as const)).map((code) => (
        <Status key={code} code={code} />
      ))}
    </Group>
  );
}
