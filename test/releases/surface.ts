import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { testEnvironment } from '../support/scheduler';
import { until } from '../support/until';
import type { Product } from './product';

/** All that programs can rely on, as facts by their place: `{ 'jsched build': [' flag --wait'] }`. */
export type Surface = Record<string, string[]>;

const REQUIRED = ' is required';

/** Of a request or an answer. `at` is the path to the schema, such as `.attempts[].status`. */
function schemaFacts(schemas, schema, isRequest: boolean, at = '', within: string[] = []): string[] {
  const of = (inner, path: string) => schemaFacts(schemas, inner, isRequest, path, within);
  if (typeof schema !== 'object' || within.includes(schema.$ref)) return [];
  if (schema.$ref)
    return schemaFacts(schemas, schemas[schema.$ref.split('/').at(-1)], isRequest, at, [...within, schema.$ref]);
  // An answer that is never null any more breaks no reader.
  const types = [schema.type ?? []].flat().filter((type) => isRequest || type !== 'null');
  return [
    ...types.map((type) => `${at}: ${type}`),
    ...(schema.enum ?? [schema.const ?? []].flat()).map((value) => `${at} = ${value}`),
    ...((isRequest && schema.required) || []).map((name) => `${at}.${name}${REQUIRED}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, inner]) => {
      const facts = of(inner, `${at}.${name}`);
      return facts.length > 0 ? facts : [`${at}.${name}: any`];
    }),
    ...of(schema.items, `${at}[]`),
    ...of(schema.additionalProperties, `${at}.*`),
    ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap((inner) => of(inner, at)),
  ];
}

export function apiSurface({ paths, components: { schemas } }): Surface {
  const surface: Surface = {};
  const content = (place: string, { content = {} }, isRequest: boolean) => {
    for (const [type, { schema }] of Object.entries<{ schema }>(content))
      surface[`${place} ${type} `] = schemaFacts(schemas, schema, isRequest);
  };
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path.replace(/{\w+}/g, '{}')}`;
      const given = parameters.filter((parameter) => parameter.in !== 'path');
      surface[`${route} takes `] = [
        ': object',
        ...(requestBody?.required ? [`.body${REQUIRED}`] : []),
        ...given.flatMap(({ in: where, name, required, schema }) => {
          const at = `.${where}-${where === 'header' ? name.toLowerCase() : name}`;
          return [at, ...(required ? [at + REQUIRED] : []), ...schemaFacts(schemas, schema, true, at)];
        }),
      ];
      content(`${route} body`, requestBody ?? {}, true);
      for (const [status, answer] of Object.entries<{ headers?; content? }>(responses)) {
        surface[`${route} answers ${status} header `] = Object.keys(answer.headers ?? {});
        content(`${route} answers ${status}`, answer, false);
      }
    }
  }
  return surface;
}

/** Fastify prints a tree, whose lines are `│   ├── /part (GET, HEAD)`. It has the routes that OpenAPI leaves out. */
function routeSurface(tree: string): Surface {
  const parts: string[] = [];
  const routes = [...tree.matchAll(/^(.*?)[├└]── (\S+)(?: \((.*)\))?/gm)].flatMap(([, indent, part, methods]) => {
    parts.splice(indent.length / 4, Infinity, part);
    const path = parts.join('').replace(/:[\w|:]+/g, '{}');
    const usual = methods?.split(', ').filter((method) => /^(GET|POST|PUT|PATCH|DELETE)$/.test(method)) ?? [];
    return usual.map((method) => `${method} ${path}`);
  });
  return { 'route ': routes };
}

export function commandSurface(command, above = ''): Surface {
  const place = `${above}${command.name()} `;
  const flags = command.options.flatMap(({ short, long, required, optional, mandatory, argChoices }) => [
    ...[short, long].filter(Boolean).map((flag) => `.${flag}${required || optional ? ' VALUE' : ''}`),
    ...(argChoices ?? []).map((choice) => `.${long} = ${choice}`),
    ...(mandatory ? [`.${long}${REQUIRED}`] : []),
  ]);
  const words = command.registeredArguments.flatMap(({ required, variadic }, index) => {
    const at = `.argument-${index + 1}`;
    return [at, ...(variadic ? [`${at} repeats`] : []), ...(required ? [at + REQUIRED] : [])];
  });
  const own = { [place]: [': object', ...command.aliases().map((alias) => `alias ${alias}`), ...flags, ...words] };
  return Object.assign(own, ...command.commands.map((inner) => commandSurface(inner, place)));
}

/** The paths of all that a value holds, such as `.data.attempts[].status`. */
export function pathsIn(value: unknown, at = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, `${at}[]`));
  const inner = value && typeof value === 'object' ? Object.entries(value) : [];
  return inner.flatMap(([key, it]) => [`${at}.${key}`, ...pathsIn(it, `${at}.${key}`)]);
}

async function cliSurface(product: Product): Promise<Surface> {
  const { CommandFactory } = product.package('nest-commander');
  const cli = await CommandFactory.createWithoutRunning(product.module('cli/cli.module').CliModule);
  const surface = commandSurface(cli.get(product.module('cli/program').Program).root);
  await cli.close();
  return surface;
}

/** Has `apply` read an empty declaration of each kind, and notes which fields it looks for. */
async function applySurface(product: Product): Promise<Surface> {
  const { KINDS, isSingle, sectionOf } = product.module('cli/shapes');
  const { Faults } = product.module('cli/faults');
  const fields = jest.spyOn(product.module('cli/apply/value-reader').ValueReader.prototype, 'fields');
  const file = join(await temporaryFolder(), 'empty.yaml');
  const surface: Surface = {};
  for (const kind of KINDS) {
    await writeFile(file, `${sectionOf(kind)}: ${isSingle(kind) ? '{}' : '[{}]'}`);
    await product.module('cli/apply/declarations').readDeclarations([file], new Faults());
    const paths = pathsIn(fields.mock.lastCall[1]).map((path) => path.replace(/\.fields\b/g, ''));
    surface[`apply ${sectionOf(kind)} `] = paths;
  }
  fields.mockRestore();
  return surface;
}

/** Starts the product, and asks it. Webhook payloads are those that it sends. */
export async function readSurface(product: Product): Promise<Surface> {
  const receiver = await startReceiver();
  const api = await product.start(
    await testEnvironment({
      JSCHED_ALERT_WEBHOOK_URL: receiver.url,
      JSCHED_ALERT_WEBHOOK_SECRET: `whsec_${btoa('a secret that is long enough')}`,
    }),
  );
  await api.addController('one');
  await api.saveJob('job', freestyle('true'));
  await api.run('job', { callbackUrl: receiver.url });
  await api.post('/alerts/test', {}).expect(200);
  await until(() => receiver.messages.length >= 3);
  const webhooks = receiver.messages.map(({ body, headers }) => [
    `webhook ${body.type} `,
    [...pathsIn(body), ...Object.keys(headers).filter((name) => name.startsWith('webhook-'))],
  ]);
  const metrics = api.app
    .get(product.module('insight/metrics/metric-registry').MetricRegistry)
    .registry.getMetricsAsArray();
  const { text: hook } = await api.get('/hook').expect(200);
  return {
    ...routeSurface(api.app.getHttpAdapter().getInstance().printRoutes({ commonPrefix: false })),
    ...apiSurface(await (await fetch(`${api.url}/docs-json`)).json()),
    ...Object.fromEntries(webhooks.sort(([a], [b]) => a.localeCompare(b))),
    'metric ': metrics.flatMap(({ name, type, labelNames }) => [
      `${name}: ${type}`,
      ...labelNames.map((label: string) => `${name} label ${label}`),
    ]),
    ...(await cliSurface(product)),
    ...(await applySurface(product)),
    'setting ': [
      ...Object.keys(product.module('platform/config/settings').settingsSchema.shape),
      ...product.module('callbacks/alerts/alert-settings').ALERT_SETTINGS,
      ...product.module('operations/pools/pool-settings').POOL_SETTINGS,
    ],
    'hook setting ': hook.match(/\bJSCHED_\w+/g),
  };
}

export const linesOf = (surface: Surface) =>
  new Set(Object.entries(surface).flatMap(([place, facts]) => facts.map((fact) => place + fact)));

/** What a program that was written for `released` would miss: what is gone, and what it must newly send. */
export function breaksBetween(released: Surface, today: Surface): string[] {
  const [before, after] = [linesOf(released), linesOf(today)];
  const gone = [...before].filter((line) => !line.endsWith(REQUIRED) && !after.has(line));
  // What is required inside a new object, route or command asks nothing of a program that doesn't know of it.
  const required = [...after].filter(
    (line) => line.endsWith(REQUIRED) && !before.has(line) && before.has(line.replace(/\.[^.]+$/, ': object')),
  );
  return [...gone.map((line) => `${line} is gone`), ...required];
}

const SEPARATOR = ' | ';

/** Many routes share one schema, so the stored form names the places that have the same facts together. */
export function packSurface(surface: Surface): Surface {
  const places = new Map<string, string[]>();
  for (const [place, facts] of Object.entries(surface)) {
    const key = JSON.stringify([...new Set(facts)]);
    if (facts.length > 0) places.set(key, [...(places.get(key) ?? []), place]);
  }
  return Object.fromEntries([...places].map(([facts, some]) => [some.join(SEPARATOR), JSON.parse(facts)]));
}

export const unpackSurface = (packed: Surface): Surface =>
  Object.fromEntries(Object.entries(packed).flatMap(([key, facts]) => key.split(SEPARATOR).map((it) => [it, facts])));
