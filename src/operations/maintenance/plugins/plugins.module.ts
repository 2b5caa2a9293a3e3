import { Module } from '@nestjs/common';
import { FleetModule } from '../../../fleet/fleet.module';
import { InventoryModule } from '../inventory/inventory.module';
import { PluginFilesRepository } from './plugin-files.repository';
import { PluginFilesService } from './plugin-files.service';
import { PluginInstaller } from './plugin-installer';
import { PluginsApi } from './plugins.api';

/** The plugins across the fleet, uploaded plugin files, and installing plugins on one controller. */
@Module({
  imports: [FleetModule, InventoryModule],
  controllers: [PluginsApi],
  providers: [PluginFilesRepository, PluginFilesService, PluginInstaller],
  exports: [PluginFilesService, PluginInstaller],
})
export class PluginsModule {}
