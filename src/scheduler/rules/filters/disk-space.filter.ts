import { sizeText } from '../../../platform/text/size-text';
import type { Filter } from '../rule';

/** A controller whose disk is nearly full takes no builds. */
export const diskSpaceFilter: Filter = {
  reason: 'disk_full',
  objection: ({ controller }) =>
    controller.diskFull ? `has only ${sizeText(controller.disk?.free ?? 0)} free on its disk` : null,
  blocksWholeTenant: () => true,
};
