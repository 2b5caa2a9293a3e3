import { Checkbox, NativeSelect, Textarea, TextInput } from '@mantine/core';
import { Refusal } from '../../api/client';
import type { Parameter } from '../../api/types';
import { useWords } from './words';

/** Only the values that the user has changed. */
export type Values = ReadonlyMap<string, string | boolean>;

interface Props {
  parameters: Parameter[];
  values: Values;
  onChange: (values: Values) => void;
  error: Error | null;
}

/**
 * Sends the values that the form shows, so that the build records them. A value that we can't know is left to Jenkins.
 */
export function valuesToSend(parameters: Parameter[], values: Values): Record<string, string | boolean> {
  return Object.fromEntries(
    parameters.flatMap(({ name, type, default: usual }) => {
      const value = values.get(name) ?? (type === 'boolean' ? usual === 'true' : usual);
      // Jenkins expands `$NAME` in a default, and would take it literally from us. Stars stand for a secret.
      const unknown = value === usual && /\$|\*{8}/.test(usual ?? '');
      const left = value === null || (usual === null && value === '') || unknown;
      return left ? [] : [[name, value]];
    }),
  );
}

export function ParameterFields({ parameters, values, onChange, error }: Props) {
  const t = useWords();
  const errors = error instanceof Refusal ? error.problem.errors : undefined;
  return parameters.map(({ name, type, description, default: usual, choices }) => {
    const value = values.get(name) ?? usual ?? '';
    const set = (next: string | boolean) => onChange(new Map(values).set(name, next));
    const common = {
      label: name,
      description: description || (usual === null ? t.keepsDefault : undefined),
      error: errors?.find(({ field }) => field === `parameters.${name}`)?.message,
    };
    if (type === 'boolean')
      return (
        <Checkbox
          key={name}
          {...common}
          checked={String(value) === 'true'}
          onChange={({ target }) => set(target.checked)}
        />
      );
    const field = {
      ...common,
      value: String(value),
      onChange: ({ target }: { target: { value: string } }) => set(target.value),
    };
    if (choices) return <NativeSelect key={name} {...field} data={[...new Set(choices)]} />;
    if (type === 'text') return <Textarea key={name} {...field} rows={4} resize="vertical" />;
    const secret = type === 'password';
    return (
      <TextInput
        key={name}
        {...field}
        type={secret ? 'password' : 'text'}
        autoComplete={secret ? 'new-password' : 'off'}
      />
    );
  });
}
