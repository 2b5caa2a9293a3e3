import { Group } from '@mantine/core';
import type { Controller, ControllerSlots } from '../../api/types';
import { Status, type StatusCode } from '../../ui/status';

type AnyController = Controller | ControllerSlots;

/** What keeps a controller from taking builds, the gravest first. */
export function blockingStatusesOf(controller: AnyController): StatusCode[] {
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

export const slotsTaken = ({ holders, otherLoad }: ControllerSlots): number =>
  holders.reduce((sum, { slots }) => sum + slots, otherLoad);

export function ControllerStatus({ controller }: { controller: AnyController }) {
  const codes = blockingStatusesOf(controller);
  return (
    <Group gap={4}>
      {(codes.length > 0 ? codes : (['up'] as const)).map((code) => (
        <Status key={code} code={code} />
      ))}
    </Group>
  );
}
