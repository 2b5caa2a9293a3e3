import { Injectable } from '@nestjs/common';
import { whyDrained } from '../../fleet/controllers/drains.service';
import type { Caller } from '../../gateway/http/caller';
import { iso } from '../../gateway/http/fields';
import { type NamePageQuery, pageOf } from '../../gateway/http/paging';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { whyNotReady } from './decisions/pod-action';
import { podStateOf, poolEtag, type PoolMember, poolProblemOf, type PoolState, retryAtOf } from './pool';
import { PoolReader } from './pool-reader';
import { PoolSettings } from './pool-settings';
import type { PoolDto, PoolPage } from './pools.dto';

const OFF = 'Pools are off, as JSCHED_POOL_NAMESPACE is not set, so nothing starts or removes its pods.';
const NO_STORE = "No artifact store is set, so a build's artifacts go with its pod.";

function noteOn(member: PoolMember): string | null {
  const { joined } = member;
  if (podStateOf(member) === 'starting') return whyNotReady(member);
  if (!joined) return null;
  if (joined.gone || joined.state !== 'up') return joined.gone ?? joined.problem;
  if (joined.drained) return `it ${whyDrained(joined)}`;
  return joined.diskFull ? 'its disk is full' : joined.paused && `it is ${joined.paused}`;
}

/** The pools as the API shows them. */
@Injectable()
export class PoolViews {
  constructor(
    private readonly reader: PoolReader,
    private readonly settings: Settings,
    private readonly poolSettings: PoolSettings,
  ) {}

  async list(caller: Caller, { limit, cursor }: NamePageQuery): Promise<PoolPage> {
    const after = (await this.reader.read()).filter(({ name }) => name > cursor);
    return pageOf(
      after,
      limit,
      ({ name }) => name,
      (pool) => this.show(caller, pool),
    );
  }

  async get(caller: Caller, name: string, warnings?: string[]): Promise<PoolDto> {
    const pool = (await this.reader.read()).find((each) => each.name === name);
    if (!pool) throw Problem.notFound(`pool "${name}"`);
    return this.show(caller, pool, warnings);
  }

  private show({ operator, tenant }: Caller, pool: PoolState, warnings: string[] = []): PoolDto {
    const { name, capabilities, executors, min, spare, max, idleTimeout, startTimeout, closing } = pool;
    const { JSCHED_ARTIFACT_DIR: folder, JSCHED_ARTIFACT_S3_ENDPOINT: endpoint } = this.settings.env;
    const problem = poolProblemOf(pool);
    const template = operator ? pool.template : null;
    const tenants = pool.tenants?.filter((each) => operator || each === tenant) ?? null;
    return {
      name,
      template,
      capabilities,
      tenants,
      executors,
      min,
      spare,
      max,
      idleTimeout,
      startTimeout,
      acceptArtifactLoss: pool.acceptArtifactLoss,
      closing,
      problem: problem && `it ${problem}`,
      retryAt: iso(retryAtOf(pool, this.poolSettings.env.JSCHED_POOL_BACKOFF_MS)),
      warnings: [...warnings, ...(this.poolSettings.on ? [] : [OFF]), ...(folder || endpoint ? [] : [NO_STORE])],
      pods: pool.members.map((member) => ({
        name: member.name,
        controller: member.controller,
        state: podStateOf(member),
        note: noteOn(member),
        outdated: member.revision !== pool.revision,
        createdAt: member.createdAt.toISOString(),
        readyAt: iso(member.readyAt),
      })),
      createdAt: pool.createdAt.toISOString(),
      etag: poolEtag({ ...pool, template, tenants }),
    };
  }
}
