import { TextInput } from '@mantine/core';
import { Check, Plug, Search } from 'lucide-react';
import { useState } from 'react';
import { useData } from '../../api/hooks';
import type { Controller } from '../../api/types';
import { useCommon } from '../../i18n/common';
import { Panel } from '../../ui/layout';
import { Empty, Loaded, NoMatch } from '../../ui/states';
import { LongTable } from '../../ui/table';
import { useWords } from './words';

const MAX_NAMED = 3;

export function Plugins({ plugins }: Pick<Controller, 'plugins'>) {
  const [t, c] = [useWords(), useCommon()];
  const [search, setSearch] = useState('');
  const rows = Object.entries(plugins ?? {})
    .filter(([name]) => name.includes(search.trim().toLowerCase()))
    .sort(([a], [b]) => a.localeCompare(b));
  const field = (
    <TextInput
      type="search"
      size="xs"
      aria-label={t.findPlugin}
      placeholder={t.findPlugin}
      leftSection={<Search size={13} />}
      value={search}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
  const nothing = plugins ? <NoMatch /> : <Empty icon={Plug} title={t.pluginsUnknown} />;
  return (
    <Panel title={t.plugins} aside={plugins && field}>
      {rows.length === 0 ? (
        nothing
      ) : (
        <LongTable
          size={8}
          label={t.plugins}
          rows={rows}
          columns={[
            { title: t.plugin, cell: ([name]) => name },
            { title: c.version, cell: ([, version]) => <code className="wrap">{version}</code> },
          ]}
        />
      )}
    </Panel>
  );
}

export function PluginDrift() {
  const t = useWords();
  const drift = useData(
    ['plugin drift'],
    (api) => api.GET('/api/v1/plugins', { params: { query: { drift: 'true' } } }),
    { every: 30_000 },
  );
  const some = (names: string[]) =>
    names.slice(0, MAX_NAMED).join(', ') +
    (names.length > MAX_NAMED ? ` ${t.andMore({ count: names.length - MAX_NAMED })}` : '');
  return (
    <Panel title={t.drift} hint={t.driftHint}>
      <Loaded query={drift}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Check} tone="good" title={t.noDrift} />
          ) : (
            <LongTable
              size={8}
              label={t.drift}
              rows={items}
              columns={[
                { title: t.plugin, cell: ({ name }) => name },
                {
                  title: t.versions,
                  cell: ({ versions }) =>
                    versions.map(({ version, controllers }) => (
                      <div key={version}>
                        <code className="wrap">{version}</code> <span className="small muted">{some(controllers)}</span>
                      </div>
                    )),
                },
                { title: t.missingOn, cell: ({ missing }) => some(missing) || null },
              ]}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
