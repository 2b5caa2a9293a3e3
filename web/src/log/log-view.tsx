import './log.css';
import { ActionIcon, Checkbox, Group, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Archive, ChevronDown, ChevronUp, Download as DownloadIcon, ScrollText, Search } from 'lucide-react';
import { useState, useSyncExternalStore } from 'react';
import { Refusal, saveAs } from '../api/client';
import type { Build } from '../api/types';
import { useCommon } from '../i18n/common';
import { useFormats } from '../i18n/format';
import { dictionary } from '../i18n/words';
import { Download } from '../ui/actions';
import { Empty, Failure, Loading } from '../ui/states';
import { Pill } from '../ui/status';
import type { LogFeed } from './log-feed';
import { LogWindow } from './log-window';
import { useSearch } from './use-search';

const useWords = dictionary({
  log: ['Log', '日志'],
  search: ['Search the log', '搜索日志'],
  previous: ['Previous match', '上一个匹配项'],
  next: ['Next match', '下一个匹配项'],
  position: ['{number} of {count}', '第 {number} / {count} 项'],
  noMatch: ['No match', '无匹配项'],
  follow: ['Follow', '跟随最新'],
  extent: ['{lines} {lines:line|lines} · {size}', '{lines} 行 · {size}'],
  reading: ['Loading {read} of {size}', '正在加载 {read} / {size}'],
  interrupted: ['Reconnecting', '正在重连'],
  notYet: ['Nothing is logged yet', '暂无日志'],
  notYetHint: ['The log appears here as it is written.', '日志产生后会实时显示在这里。'],
  never: ['This build has no log', '此构建没有日志'],
  removed: ['The log was removed', '日志已清理'],
  removedHint: ['It was older than logs are kept for.', '该日志已超过保留期限。'],
});

export function LogView({ build, feed }: { build: Build; feed: LogFeed }) {
  const [t, c, format] = [useWords(), useCommon(), useFormats()];
  const { read, size, complete, error } = useSyncExternalStore(feed.subscribe, () => feed.state);
  const [following, setFollowing] = useState(true);
  const [typed, setTyped] = useState('');
  const [needle] = useDebouncedValue(typed, 200);
  const { search, count, done, number, current, step } = useSearch(feed.text, read, needle);

  if (error instanceof Refusal && error.problem.code === 'log_removed')
    return (
      <Empty icon={Archive} title={t.removed}>
        {t.removedHint}
      </Empty>
    );
  if (size === null) return error ? <Failure error={error} retry={() => feed.run()} /> : <Loading />;
  if (feed.text.rows === 0)
    return (
      <Empty icon={ScrollText} title={complete ? t.never : t.notYet}>
        {!complete && t.notYetHint}
      </Empty>
    );

  const finding = count > 0 ? t.position({ number: number + 1, count }) : done ? t.noMatch : '';
  const params = { path: { id: build.id } };
  return (
    <>
      <div className="log-bar">
        <Group gap={6}>
          <TextInput
            type="search"
            size="xs"
            maxLength={200}
            aria-label={t.search}
            placeholder={t.search}
            leftSection={<Search size={13} />}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={({ key, shiftKey, nativeEvent }) =>
              key === 'Enter' && !nativeEvent.isComposing && step(shiftKey ? -1 : 1)
            }
          />
          <ActionIcon
            variant="default"
            size={30}
            aria-label={t.previous}
            disabled={count === 0}
            onClick={() => step(-1)}
          >
            <ChevronUp size={15} />
          </ActionIcon>
          <ActionIcon variant="default" size={30} aria-label={t.next} disabled={count === 0} onClick={() => step(1)}>
            <ChevronDown size={15} />
          </ActionIcon>
          <span className="small muted" role="status">
            {search && finding + (done ? '' : '…')}
          </span>
        </Group>
        <Group gap="sm">
          {error && <Pill tone="warn">{t.interrupted}</Pill>}
          <span className="small muted">
            {read < size
              ? t.reading({ read: format.bytes(read), size: format.bytes(size) })
              : t.extent({ lines: feed.text.lines, size: format.bytes(size) })}
          </span>
          <Checkbox
            size="xs"
            label={t.follow}
            checked={following}
            onChange={({ target }) => setFollowing(target.checked)}
          />
          <Download
            small
            icon={DownloadIcon}
            label={c.download}
            save={(api) =>
              saveAs(
                `${build.job.replaceAll('/', '-')}-${build.number}.log`,
                api.GET('/api/v1/builds/{id}/log', { params, parseAs: 'blob' }),
              )
            }
          />
        </Group>
      </div>
      <LogWindow
        label={t.log}
        log={feed.text}
        search={search}
        current={current}
        following={following}
        onFollowing={setFollowing}
      />
    </>
  );
}
