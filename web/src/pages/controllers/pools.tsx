import { Group, Stack } from '@mantine/core';
import { readFirstItems, useData } from '../../api/hooks';
import type { Schemas } from '../../api/types';
import { Panel } from '../../ui/layout';
import { Pill, Status } from '../../ui/status';
import { capabilityTags, Tags } from '../../ui/links-and-tags';
import { useWords } from './words';

type Pool = Schemas['PoolDto'];

const MAX_SHOWN = 5;

function PoolEntry({ pool }: { pool: Pool }) {
  const { name, min, spare, max, capabilities, closing, problem, warnings, pods } = pool;
  const t = useWords();
  const changing = pods.filter(({ state }) => state !== 'idle' && state !== 'busy');
  return (
    <Stack component="li" gap={6}>
      <Group gap="xs">
        <h3>{name}</h3>
        {problem && <Pill tone="bad">{t.poolFailing}</Pill>}
        {closing && <Pill>{t.poolClosing}</Pill>}
        <span className="small muted">{t.poolSize({ count: pods.length, min, max, spare })}</span>
        <Tags tags={capabilityTags(capabilities)} />
      </Group>
      {problem && <p className="wrap">{problem}</p>}
      {warnings.map((warning) => (
        <p key={warning} className="small muted wrap">
          {warning}
        </p>
      ))}
      {changing.slice(0, MAX_SHOWN).map((pod) => (
        <Group key={pod.name} gap="xs" className="small">
          <code>{pod.name}</code>
          <Status code={pod.state as Exclude<typeof pod.state, 'idle' | 'busy'>} />
          <span className="muted wrap">{pod.note}</span>
        </Group>
      ))}
    </Stack>
  );
}

/** The fleet's pools. It shows nothing if there are none. */
export function Pools() {
  const t = useWords();
  const { data } = useData(
    ['pools'],
    (api) => readFirstItems(Infinity, (query) => api.GET('/api/v1/pools', { params: { query } })),
    {
      every: (read) => (read?.items.length ? 2000 : 30_000),
    },
  );
  if (!data?.items.length) return null;
  return (
    <Panel title={t.pools}>
      <ul className="rows">
        {data.items.map((pool) => (
          <PoolEntry key={pool.name} pool={pool} />
        ))}
      </ul>
    </Panel>
  );
}
