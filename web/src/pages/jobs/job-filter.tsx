import { useDebouncedValue } from '@mantine/hooks';
import { useId, useState } from 'react';
import { useData } from '../../api/hooks';
import { TextFilter } from '../../ui/filters';

/**
 * A filter by job, which suggests the jobs whose names hold what is typed. A part of a name matches no job, so the
 * filter applies only on Enter.
 */
export function JobFilter({ label }: { label: string }) {
  const list = useId();
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed.trim(), 200);
  const query = { search, limit: 10 };
  const jobs = useData(['job names', query], (api) => api.GET('/api/v1/dashboard/jobs', { params: { query } }), {
    keep: true,
  });
  const names = jobs.data?.items.map(({ name }) => name) ?? [];
  return (
    <>
      <TextFilter name="job" label={label} list={list} onType={setTyped} isWhole={(text) => names.includes(text)} />
      <datalist id={list}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
