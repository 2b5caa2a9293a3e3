import { Injectable } from '@nestjs/common';
import { ControllerProvisioner } from '../../fleet/controllers/controller-provisioner';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { LocksService } from '../locks/locks.service';
import { FleetSnapshot } from './fleet-snapshot';
import { SlotUsageReader } from './slot-usage-reader';

/** Reads a snapshot of the fleet on any instance. The dispatcher makes its own, from what it keeps in memory. */
@Injectable()
export class FleetSnapshotReader {
  constructor(
    private readonly fleet: FleetService,
    private readonly provisioner: ControllerProvisioner,
    private readonly slotUsage: SlotUsageReader,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly locks: LocksService,
    private readonly clock: Clock,
  ) {}

  /** The controllers and what runs on them, without the waiting builds. */
  async read(): Promise<FleetSnapshot> {
    const [config, controllers, running, past, potential, locks] = await Promise.all([
      this.schedulingConfig.current(),
      this.fleet.all(),
      this.slotUsage.running(),
      this.slotUsage.past(),
      this.provisioner.potentialControllers(),
      this.locks.read(),
    ]);
    return new FleetSnapshot(this.clock.now().getTime(), config, controllers, running, past)
      .withStoredLocks(locks)
      .withPotentialControllers(potential);
  }
}
