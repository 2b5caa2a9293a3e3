import { NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { Search } from 'lucide-react';
import { useState } from 'react';
import { setFilters, useFilters } from '../app/address';
import { useCommon } from '../i18n/common';

interface FilterProps {
  /** The filter's name in the query string. */
  name: string;
  label: string;
}

interface TextProps extends FilterProps {
  placeholder?: string;
  /** The id of a list of suggestions. */
  list?: string;
  onType?: (text: string) => void;
  /** Whether a text applies as soon as it is typed. Any other applies on Enter, or on leaving the field. */
  isWhole?: (text: string) => boolean;
}

export function TextFilter({ name, onType, isWhole = () => true, ...field }: TextProps) {
  const inAddress = useFilters()[name] ?? '';
  const [typed, setTyped] = useState<string | null>(null);
  const apply = (text: string) => text !== inAddress && setFilters({ [name]: text }, { replace: true });
  const applySoon = useDebouncedCallback((text: string) => (text === '' || isWhole(text)) && apply(text), 300);
  const enter = () => {
    applySoon.cancel();
    if (typed !== null) apply(typed.trim());
    setTyped(null);
  };
  return (
    <TextInput
      {...field}
      type="search"
      maxLength={255}
      leftSection={<Search size={14} />}
      value={typed ?? inAddress}
      onChange={({ target }) => {
        setTyped(target.value);
        onType?.(target.value);
        applySoon(target.value.trim());
      }}
      onKeyDown={({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && enter()}
      onBlur={enter}
    />
  );
}

interface ChoiceProps extends FilterProps {
  choices: (readonly [value: string, label: string])[];
  /** The choice that applies while the URL names none. By default "All". */
  usual?: string;
  /** For the head of a panel. */
  small?: boolean;
}

export function ChoiceFilter({ name, label, choices, usual, small }: ChoiceProps) {
  const { all } = useCommon();
  const value = useFilters()[name] ?? usual ?? '';
  const listed = usual === undefined ? [['', all] as const, ...choices] : choices;
  const shown = listed.some(([choice]) => choice === value) ? listed : [...listed, [value, value] as const];
  return (
    <NativeSelect
      {...(small ? { size: 'xs', 'aria-label': label } : { label })}
      value={value}
      data={shown.map(([choice, text]) => ({ value: choice, label: text }))}
      onChange={({ target }) => setFilters({ [name]: target.value === usual ? null : target.value })}
    />
  );
}
