import { meetsAll } from '../fleet/needs';
import { alive } from './filters/alive';
import { credentials } from './filters/credentials';
import { disk } from './filters/disk';
import { drained } from './filters/drained';
import { installations } from './filters/installations';
import { keptOut } from './filters/kept-out';
import { paused } from './filters/paused';
import { plugins } from './filters/plugins';
import { size } from './filters/size';
import { tenants } from './filters/tenants';
import type { Demand, Filter, Seat } from './placement';
import type { Scene } from './scene';

/** Objections that no amount of waiting ends. */
export const LASTING: Filter[] = [tenants, plugins, credentials, installations, size];
/** Objections that don't depend on what runs. */
export const STANDING: Filter[] = [...LASTING, alive, drained, paused, disk, keptOut];

export const meetsNeeds = ({ controller }: Seat, { needs }: Pick<Demand, 'needs'>): boolean =>
  meetsAll(controller.capabilities, needs);

/** Whether the controller is worth waiting for. One that has only just missed a heartbeat still is. */
export const isUsable = (seat: Seat, demand: Demand, scene: Scene): boolean =>
  meetsNeeds(seat, demand) &&
  !STANDING.some(
    (filter) => !(filter === alive && seat.controller.state === 'suspect') && filter.objection(seat, demand, scene),
  );
