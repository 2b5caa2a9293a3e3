import { Controller, Delete, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { NamePath } from '../../gateway/http/fields';
import { Route } from '../../gateway/http/route';
import { ControllerRemover } from './controller-remover';
import { RemoveQuery } from './operations.dto';

/** Removes a controller at once. The route is not in the fleet's module, because it must look for artifacts first. */
@ApiTags('controllers')
@Controller('api/v1/controllers')
export class ControllerRemovalApi {
  constructor(
    private readonly fleet: FleetService,
    private readonly remover: ControllerRemover,
  ) {}

  @Delete(':name')
  @Route({
    id: 'controller.delete',
    access: 'operator',
    summary: 'Remove a controller that has no builds, and no artifacts that are only there',
    status: 204,
  })
  async remove(@Param() { name }: NamePath, @Query() { allowArtifactLoss }: RemoveQuery) {
    await this.remover.remove(await this.fleet.readByName(name), allowArtifactLoss);
  }
}
