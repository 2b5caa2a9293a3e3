// Writes the dashboard's view of the API, from the compiled server's own OpenAPI document. It needs no database.
// With --write it writes docs/openapi.json instead, and with --check it fails if that file is stale.
import { statSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';

const folder = new URL('../generated/', import.meta.url);
const compiled = (path) => import(new URL(`../../dist/${path}.js`, import.meta.url).href);
const changedAt = (path) => statSync(new URL(path, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const committed = new URL('../../docs/openapi.json', import.meta.url);

async function readDocument({ demo }) {
  const { NestFactory } = await import('@nestjs/core');
  const { FastifyAdapter } = await import('@nestjs/platform-fastify');
  const { AppModule } = await compiled('app.module');
  const { DemoModule } = await compiled('devtools/demo/demo.module');
  const { apiDocument } = await compiled('gateway/http/api-docs');
  const { Log } = await compiled('platform/logging/log');
  const { Settings } = await compiled('platform/config/settings');
  const settings = new Settings({
    DATABASE_URL: 'mysql://unused@unused.invalid/unused',
    REDIS_URL: 'redis://unused.invalid',
    JSCHED_SECRET_KEY: 'no secret is sealed with this key',
    JSCHED_ADMIN_TOKEN: 'nobody-signs-in-with-this-token',
  });
  const server = AppModule.with(settings, new Log('error'));
  if (demo) server.imports.push(DemoModule.with(new Map()));
  // In a preview Nest resolves the modules, and makes no instance of anything.
  return apiDocument(await NestFactory.create(server, new FastifyAdapter(), { preview: true, logger: ['error'] }));
}

async function write(document) {
  const { default: openapiTS, astToString } = await import('openapi-typescript');
  const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods));
  const access = Object.fromEntries(operations.map((operation) => [operation.operationId, operation['x-access']]));
  await mkdir(folder, { recursive: true });
  await writeFile(new URL('api.d.ts', folder), astToString(await openapiTS(document, { defaultNonNullable: false })));
  await writeFile(new URL('access.ts', folder), `export const ACCESS = ${JSON.stringify(access, null, 2)} as const;\n`);
}

const publicText = async () => `${JSON.stringify(await readDocument({ demo: false }), null, 2)}\n`;

async function check() {
  const text = await readFile(committed, 'utf8').catch(() => '');
  if (text.replaceAll('\r\n', '\n') === (await publicText())) return;
  console.error('docs/openapi.json is stale. Run "npm run openapi" and commit it.');
  process.exitCode = 1;
}

const { values: flags } = parseArgs({ options: { write: { type: 'boolean' }, check: { type: 'boolean' } } });
// Loading the server takes seconds, so that waits until it has been compiled anew.
const sources = ['../../dist/.tsbuildinfo', import.meta.url].map(changedAt);
if (flags.write) await writeFile(committed, await publicText());
else if (flags.check) await check();
else if (changedAt('../generated/access.ts') < Math.max(...sources)) await write(await readDocument({ demo: true }));
