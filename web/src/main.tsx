import './app/library.css';
import './app/base.css';
import './app/shell.css';
import './ui/ui.css';
import './ui/widths.css';
import { MantineProvider } from '@mantine/core';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { hrefOf, usePrefixedLocation } from './app/address';
import { AuthGate } from './app/auth-gate';
import { theme, themeVariables } from './app/theme';

const nonce = document.querySelector<HTMLMetaElement>('meta[name="style-nonce"]')?.nonce ?? '';

createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <MantineProvider
      theme={theme}
      cssVariablesResolver={themeVariables}
      defaultColorScheme="auto"
      getStyleNonce={() => nonce}
    >
      <Router hook={usePrefixedLocation} hrefs={hrefOf}>
        <AuthGate />
      </Router>
    </MantineProvider>
  </StrictMode>,
);
