import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const CHINESE = '"PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "WenQuanYi Micro Hei"';
const SANS = `Inter, system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, ${CHINESE}, sans-serif`;

export const theme = createTheme({
  fontFamily: SANS,
  fontFamilyMonospace: `ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", "DejaVu Sans Mono", monospace`,
  headings: { fontFamily: SANS },
  primaryColor: 'indigo',
  primaryShade: { light: 8, dark: 7 },
  defaultRadius: 'md',
  respectReducedMotion: true,
  cursorType: 'pointer',
  colors: {
    dark: [
      '#e4e8f0',
      '#c3cad8',
      '#9aa5b8',
      '#7d889c',
      '#333c4e',
      '#2a3242',
      '#1d2330',
      '#151a24',
      '#10141c',
      '#0b0e14',
    ],
  },
});

/** The library's own greys and reds have too little contrast. */
const readable = {
  '--mantine-color-text': 'var(--text)',
  '--mantine-color-dimmed': 'var(--muted)',
  '--mantine-color-placeholder': 'var(--muted)',
  '--mantine-color-anchor': 'var(--link)',
  '--mantine-color-error': 'var(--bad-text)',
};

export const themeVariables: CSSVariablesResolver = () => ({ variables: {}, light: readable, dark: readable });
