// A headless Chromium, for the tests and the benchmark. scripts/setup-browser.sh installs it.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function launchChromium() {
  const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) =>
    NAMES.map((name) => path.join(folder, name)),
  );
  const executablePath = process.env.JSCHED_TEST_CHROMIUM ?? onPath.find((file) => existsSync(file));
  if (!executablePath) throw new Error('Chromium is missing. Run: sh scripts/setup-browser.sh');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
