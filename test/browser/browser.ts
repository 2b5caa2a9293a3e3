import { AxeBuilder } from '@axe-core/playwright';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { launchChromium } from '../../rig/chromium.mjs';
import { onCleanup } from '../support/cleanup';

let browser: Browser;

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

interface Options extends BrowserContextOptions {
  /** The statuses of the refusals that the test brings about. Chromium logs each as an error. */
  refusals?: number[];
}

/**
 * A new browser profile at that path, signed in if there is a token. The test fails on any error in the console, which
 * is where a breach of the content security policy shows, and on any request to another server.
 */
export async function visit(
  { url, token }: { url: string; token?: string },
  path: string,
  { refusals = [], ...options }: Options = {},
) {
  const context = await browser.newContext({ locale: 'en-US', reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults: string[] = [];
  const wasMeant = (text: string) => refusals.some((status) => text.includes(`a status of ${status}`));
  page.on(
    'console',
    (message) =>
      message.type() === 'error' &&
      !wasMeant(message.text()) &&
      faults.push(`${message.text()} ${message.location().url}`),
  );
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('request', (request) => !request.url().startsWith(`${url}/`) && faults.push(`It asked for ${request.url()}`));
  onCleanup(async () => {
    const found = [...faults];
    await context.close();
    expect(found).toEqual([]);
  });
  await page.goto(`${url}${path}${token ? `#token=${token}` : ''}`);
  return page;
}

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true });

export async function expectText(place: Locator, text: string) {
  const holding = place.filter({ hasText: new RegExp(text.replace(/[^\w\s]/g, '\\$&')) });
  // On a time-out, the failure shows what stands there instead.
  await holding.waitFor().catch(async () => expect((await place.allTextContents()).join()).toContain(text));
}

export const expectStatus = (page: Page, status: string) =>
  expectText(page.locator('.page-head').getByRole('status'), status);

/** Presses a button that asks first, and confirms. */
export async function confirm(page: Page, name: string, answer = name, fill?: (dialog: Locator) => Promise<unknown>) {
  await button(page, name).click();
  const dialog = page.getByRole('dialog');
  await fill?.(dialog);
  await button(dialog, answer).click();
}

/** Once the page has loaded all that it shows. */
export async function expectAccessible(page: Page) {
  await page.locator('h1').waitFor();
  await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  // In its legacy mode axe opens no second page, and the dashboard has no frames that would need one.
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ['violations'] })
    .setLegacyMode()
    .analyze();
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  const findings = serious.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
  const tooWide = await page.evaluate('document.documentElement.scrollWidth > innerWidth');
  expect({ at: page.url(), findings, tooWide }).toEqual({ at: page.url(), findings: [], tooWide: false });
}
