import { Module } from '@nestjs/common';
import { BuildSearchQueries } from './build-search.queries';

/** Lists of builds, by any filter. */
@Module({
  providers: [BuildSearchQueries],
  exports: [BuildSearchQueries],
})
export class BuildSearchModule {}
