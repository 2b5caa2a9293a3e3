import { sizeText } from '../../../platform/text/size-text';
import type { Filter } from '../../snapshot/placement-target';

export const diskSpaceFilter: Filter = {
  reason: 'disk_full',
  objection: ({ controller }) =>
    controller.diskFull ? `has only ${sizeText(controller.disk?.free ?? 0)} free on its disk` : null,
  blocksWholeTenant: () => true,
};
