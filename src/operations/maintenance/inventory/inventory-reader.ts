import { Injectable } from '@nestjs/common';
import type { Controller } from '../../../fleet/controllers/controller.entity';
import { ControllersRepository } from '../../../fleet/controllers/controllers.repository';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { readDiskAndInventory } from '../../../fleet/controllers/read-disk-and-inventory';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';

/**
 * Reads and stores a controller's plugins, credential ids, tool installations and free space. Any instance may do so without a
 * lock, as the next reading corrects one that was stored late.
 */
@Injectable()
export class InventoryReader {
  constructor(
    private readonly fleet: FleetService,
    private readonly controllers: ControllersRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller with what was read. */
  async refresh(controller: Controller): Promise<Controller> {
    const { id, revision } = controller;
    const client = this.fleet.client(controller);
    const found = {
      ...(await readDiskAndInventory(client, this.clock.now())),
      plugins: await client.controller.plugins(),
    };
    await this.controllers.updateIfRevision(this.database, { id, revision }, found);
    this.fleet.announceChange(id);
    return { ...controller, ...found };
  }
}
