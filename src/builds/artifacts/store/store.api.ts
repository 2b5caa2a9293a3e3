import { Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Problem } from '../../../gateway/http/problem';
import { refuseOnStandby } from '../../../gateway/http/refuse-on-standby';
import { Route } from '../../../gateway/http/route';
import { Standby } from '../../../platform/leadership/standby';
import { ArtifactStore, noStore } from './artifact-store';
import type { StoreUnavailable } from './store-backend';

@ApiTags('maintenance')
@Controller('api/v1/fleet/artifact-store')
export class StoreApi {
  constructor(
    private readonly store: ArtifactStore,
    private readonly standby: Standby,
  ) {}

  @Post('accept')
  @Route({
    id: 'fleet.acceptStore',
    access: 'operator',
    summary: 'Go on with the artifact store that this instance has, in place of one that is gone',
    status: 204,
  })
  async accept(): Promise<void> {
    refuseOnStandby(this.standby);
    if (!this.store.configured) throw noStore();
    await this.store.accept().catch(({ message }: StoreUnavailable) => {
      throw new Problem(503, 'store_away', message).retryAfter(5);
    });
  }
}
