import { ActionIcon, Button, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { Moon, Sun } from 'lucide-react';
import { setLanguage, useLanguage } from '../i18n/language';
import { useWords } from './words';

export function Preferences() {
  const t = useWords();
  const other = useLanguage() === 'en' ? 'zh' : 'en';
  // Without `keepTransitions` a style element is added, which the content security policy forbids.
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const dark = useComputedColorScheme() === 'dark';
  const label = dark ? t.toLight : t.toDark;
  return (
    <>
      <Button variant="default" size="xs" px={8} lang={other} onClick={() => setLanguage(other)}>
        {{ en: 'English', zh: '中文' }[other]}
      </Button>
      <ActionIcon
        variant="default"
        size={30}
        aria-label={label}
        title={label}
        onClick={() => setColorScheme(dark ? 'light' : 'dark')}
      >
        {dark ? <Sun size={15} /> : <Moon size={15} />}
      </ActionIcon>
    </>
  );
}
