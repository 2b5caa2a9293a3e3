import { Module } from '@nestjs/common';
import { ControllersModule } from '../controllers/controllers.module';
import { HookLoader } from './hook-loader';

/** Loads the hook into the controllers. */
@Module({ imports: [ControllersModule], providers: [HookLoader], exports: [HookLoader] })
export class HookModule {}
