import { FileInput } from '@mantine/core';
import { Paperclip } from 'lucide-react';
import { type Api, dataOf, Refusal } from '../../api/client';
import { useData } from '../../api/hooks';
import type { Job } from '../../api/types';
import { useFormats } from '../../i18n/format';
import { useWords } from './words';

/** By the names of their parameters. */
export type Files = ReadonlyMap<string, File>;

/** Gives the `files` of a submission. */
export async function uploadFiles(api: Api, files: Files): Promise<Record<string, string> | undefined> {
  const ids: [string, string][] = [];
  for (const [parameter, file] of files) {
    const upload = api.POST('/api/v1/uploads', {
      params: { query: { name: file.name } },
      headers: { 'content-type': 'application/octet-stream' },
      body: '',
      bodySerializer: () => file,
    });
    ids.push([parameter, (await dataOf(upload)).id]);
  }
  return ids.length > 0 ? Object.fromEntries(ids) : undefined;
}

/** A browser shows a refusal only once it has sent the whole file, so the form checks the limit itself. */
export function useFileLimit(job: Job, files: Files) {
  const enabled = job.fileParameters.length > 0;
  const bytes = useData(['file limit'], (api) => api.GET('/api/v1/uploads/limit'), { enabled }).data?.bytes;
  return { bytes, isOver: [...files.values()].reduce((all, { size }) => all + size, 0) > (bytes ?? Infinity) };
}

interface Props {
  job: Job;
  files: Files;
  onChange: (files: Files) => void;
  error: Error | null;
}

export function FileFields({ job, files, onChange, error }: Props) {
  const [t, format, { bytes, isOver }] = [useWords(), useFormats(), useFileLimit(job, files)];
  const errors = error instanceof Refusal ? error.problem.errors : undefined;
  const limit = bytes === undefined ? '' : t.fileLimit({ size: format.bytes(bytes) });
  return job.fileParameters.map((name) => (
    <FileInput
      key={name}
      label={name}
      description={job.parameters.find((it) => it.name === name)?.description || limit}
      placeholder={t.chooseFile}
      leftSection={<Paperclip size={15} />}
      clearable
      clearButtonProps={{ 'aria-label': t.removeFile({ name }) }}
      value={files.get(name) ?? null}
      onChange={(file) => {
        const others = [...files].filter(([other]) => other !== name);
        onChange(new Map(file ? [...others, [name, file]] : others));
      }}
      error={
        isOver && files.has(name)
          ? `${t.tooLarge} ${limit}`
          : errors?.find(({ field }) => field === `files.${name}`)?.message
      }
    />
  ));
}
