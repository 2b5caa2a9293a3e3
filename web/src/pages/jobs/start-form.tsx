import { Button, NativeSelect, Stack, Textarea, TextInput } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import { Ban, Lock, Play } from 'lucide-react';
import { useMemo, useState } from 'react';
import { dataOf } from '../../api/client';
import { useChange } from '../../api/hooks';
import { useMayCall } from '../../api/session';
import type { Job } from '../../api/types';
import { go, to } from '../../app/address';
import { useCommon } from '../../i18n/common';
import { Panel } from '../../ui/layout';
import { Empty, Refused } from '../../ui/states';
import { ParameterFields, type Values, valuesToSend } from '../build/parameter-fields';
import { FileFields, type Files, uploadFiles, useFileLimit } from './file-fields';
import { PlacementPreview } from './placement';
import { useWords } from './words';

const PRIORITIES = [...'9876543210'];

function pairsIn(text: string, complaint: (values: { line: string }) => string): Record<string, string> {
  const pairs = text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => {
      const [, name, value = ''] = /^\s*([^=\s]+)\s*=(.*)$/.exec(line) ?? [];
      if (!name) throw new Error(complaint({ line }));
      return [name, value] as const;
    });
  return Object.fromEntries(pairs);
}

export function StartForm({ job }: { job: Job }) {
  const [t, c, may] = [useWords(), useCommon(), useMayCall()];
  const [values, setValues] = useState<Values>(new Map());
  const [files, setFiles] = useState<Files>(new Map());
  const { isOver } = useFileLimit(job, files);
  const parameters = job.parameters.filter(({ name }) => !job.fileParameters.includes(name));
  const [options, setOptions] = useState({ more: '', priority: '', labels: '' });
  // If an answer is lost, sending the same form again starts no second build.
  const key = useMemo(() => randomId(`form-${Date.now()}-`), [values, files, options]);
  const start = useChange(async (api) => {
    const body = {
      job: job.name,
      parameters: { ...valuesToSend(parameters, values), ...pairsIn(options.more, t.notAPair) },
      files: await uploadFiles(api, files),
      priority: options.priority ? Number(options.priority) : undefined,
      requires: options.labels.trim() ? { labels: options.labels } : undefined,
    };
    const { id } = await dataOf(api.POST('/api/v1/builds', { body, headers: { 'idempotency-key': key } }));
    go(to.build(id));
  });
  const option = (name: keyof typeof options) => ({
    value: options[name],
    onChange: ({ target }: { target: { value: string } }) => setOptions({ ...options, [name]: target.value }),
  });
  if (!may('build.submit'))
    return (
      <Panel>
        <Empty icon={Lock} title={t.mayNotStart} />
      </Panel>
    );
  if (job.disabled)
    return (
      <Panel>
        <Empty icon={Ban} title={t.isDisabled}>
          {t.disableHint}
        </Empty>
      </Panel>
    );
  return (
    <div className="split">
      <Panel padded>
        <form
          aria-label={t.start}
          onSubmit={(event) => {
            event.preventDefault();
            if (!isOver) start.mutate();
          }}
        >
          <Stack>
            {job.parameters.length === 0 && !job.acceptsAnyParameter && <p className="muted">{t.noParameters}</p>}
            <ParameterFields parameters={parameters} values={values} onChange={setValues} error={start.error} />
            <FileFields job={job} files={files} onChange={setFiles} error={start.error} />
            {job.acceptsAnyParameter && (
              <Textarea label={t.more} description={t.moreHint} rows={2} resize="vertical" {...option('more')} />
            )}
            <details>
              <summary>{t.options}</summary>
              <Stack mt="sm">
                <NativeSelect
                  label={c.priority}
                  description={t.priorityHint}
                  data={[{ value: '', label: t.usualPriority }, ...PRIORITIES]}
                  {...option('priority')}
                />
                <TextInput label={t.labels} description={t.labelsHint} {...option('labels')} />
              </Stack>
            </details>
            <Refused error={start.error} />
            <div>
              <Button type="submit" leftSection={<Play size={15} />} loading={start.isPending}>
                {t.start}
              </Button>
            </div>
          </Stack>
        </form>
      </Panel>
      <PlacementPreview job={job.name} />
    </div>
  );
}
