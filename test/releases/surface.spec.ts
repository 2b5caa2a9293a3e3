import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import BREAKS from './breaks.json';
import { readPart, RELEASES } from './fixture';
import { Product } from './product';
import { apiSurface, breaksBetween, commandSurface, readSurface, unpackSurface } from './surface';

/** What is wrong with a list of deliberate breaks, which has lines of `found` by the name that the changelog uses. */
function faultsOf(found: string[], listed: Record<string, string[]>, changelog: () => string) {
  const lines = Object.entries(listed).flatMap(([name, some]) => some.map((line) => ({ name, line })));
  return [
    ...found.filter((line) => !lines.some((entry) => entry.line === line)),
    ...lines.filter(({ line }) => !found.includes(line)).map(({ line }) => `Listed, but no break: ${line}`),
    ...lines.filter(({ name, line }) => !line.includes(name)).map(({ name, line }) => `Not about ${name}: ${line}`),
    ...Object.keys(listed).flatMap((name) => (changelog().includes(name) ? [] : `Not in CHANGELOG.md: ${name}`)),
  ];
}

it('keeps every route, field, flag and setting of each release, but for those in breaks.json', async () => {
  const today = await readSurface(Product.today);
  const found = RELEASES.flatMap((release) => breaksBetween(unpackSurface(readPart(release, 'surface')), today));
  const changelog = () => readFileSync(join(__dirname, '../../CHANGELOG.md'), 'utf8');
  expect(faultsOf([...new Set(found)], BREAKS, changelog)).toEqual([]);
});

it('takes a break only if it is listed, is real, and is named in the changelog', () => {
  const [line, changelog] = ['setting PORT is gone', () => '`PORT` and `HOST` are gone.'];
  expect(faultsOf([line], { PORT: [line] }, changelog)).toEqual([]);
  expect(faultsOf([line], {}, changelog)).toEqual([line]);
  expect(faultsOf([], { PORT: [line] }, changelog)).toEqual([`Listed, but no break: ${line}`]);
  expect(faultsOf([line], { HOST: [line] }, changelog)).toEqual([`Not about HOST: ${line}`]);
  expect(faultsOf([line], { PORT: [line] }, () => '')).toEqual(['Not in CHANGELOG.md: PORT']);
});

describe('the comparison of two OpenAPI documents', () => {
  const text = readFileSync(join(__dirname, '../../docs/openapi.json'), 'utf8');
  const before = apiSurface(JSON.parse(text));
  /** `edit` is given the parts of the document that describe POST and GET /builds. */
  function breaksAfter(edit: (parts) => unknown) {
    const document = JSON.parse(text);
    const route = document.paths['/api/v1/builds'];
    const schemaOf = ({ content }) =>
      document.components.schemas[content['application/json'].schema.$ref.split('/')[3]];
    const named = (name: string) => [...route.get.parameters, ...route.post.parameters].find((it) => it.name === name);
    edit({ route, named, body: schemaOf(route.post.requestBody), answer: schemaOf(route.post.responses[202]) });
    return breaksBetween(before, apiSurface(document));
  }
  const [BODY, ANSWER] = ['body', 'answers 202'].map((it) => `POST /api/v1/builds ${it} application/json `);
  const NEW = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };

  it.each<[string, (parts) => unknown]>([
    ['GET /api/v1/builds takes : object is gone', ({ route }) => delete route.get],
    [`${BODY}.priority: integer is gone`, ({ body }) => delete body.properties.priority],
    [`${BODY}.priority is required`, ({ body }) => body.required.push('priority')],
    [`${BODY}.fresh is required`, ({ body }) => ((body.properties.fresh = NEW), body.required.push('fresh'))],
    [
      `${ANSWER}.attempts[].number: number is gone`,
      ({ answer }) => delete answer.properties.attempts.items.properties.number,
    ],
    [`${ANSWER}.id: number is gone`, ({ answer }) => (answer.properties.id.type = 'string')],
    [`${ANSWER}.status = queued is gone`, ({ answer }) => answer.properties.status.enum.shift()],
    ['GET /api/v1/builds takes .query-since is gone', ({ named }) => (named('since').name = 'from')],
    ['GET /api/v1/builds takes .query-job is required', ({ named }) => (named('job').required = true)],
    [
      'POST /api/v1/builds takes .header-idempotency-key is gone',
      ({ named }) => (named('Idempotency-Key').name = 'Key'),
    ],
  ])('finds that %s', (line, edit) => {
    expect(breaksAfter(edit)).toContain(line);
  });

  it('lets things be added, and a required field become optional', () => {
    const add = ({ route, body, answer }) => {
      route.put = route.post;
      Object.assign(body, { required: [], properties: { ...body.properties, fresh: NEW } });
      answer.properties.status.enum.push('fresh');
    };
    expect(breaksAfter(add)).toEqual([]);
  });
});

describe('the comparison of two command lines', () => {
  const { Command } = Product.today.package(
    require.resolve('commander', { paths: [require.resolve('nest-commander')] }),
  );
  const jsched = (command: string, flags = '-w, --wait', declare = 'option') => {
    const root = new Command('jsched');
    root.command(command)[declare](flags);
    return commandSurface(root);
  };

  it.each([
    ['jsched build : object is gone', jsched('run [job]')],
    ['jsched build .-w is gone', jsched('build [job]', '--wait')],
    ['jsched build .--wait is gone', jsched('build [job]', '-w, --wait <seconds>')],
    ['jsched build .--wait is required', jsched('build [job]', '-w, --wait', 'requiredOption')],
    ['jsched build .argument-1 is gone', jsched('build')],
    ['jsched build .argument-1 is required', jsched('build <job>')],
  ])('finds that %s', (line, today) => {
    expect(breaksBetween(jsched('build [job]'), today)).toContain(line);
  });
});

it.each([
  ['route ', 'POST /jenkins/job/{}/buildWithParameters'],
  ['route ', 'GET /health/ready'],
  ['metric ', 'jsched_leader: gauge'],
  ['metric ', 'jsched_builds_finished_total label status'],
  ['webhook build.succeeded ', '.data.attempts[].controller'],
  ['webhook alerts ', '.data.entries[].kind'],
  ['PUT /api/v1/webhooks/{} body application/json ', '.events[] = build.lost'],
  ['apply jobs ', '.configFile'],
  ['apply jobs ', '.concurrency.limit'],
  ['setting ', 'JSCHED_ALERT_SLACK_URL'],
  ['hook setting ', 'JSCHED_ENROLMENT_TOKEN'],
])('would miss the first release’s %s%s', (place, fact) => {
  const released = unpackSurface(readPart('ee44891', 'surface'));
  const today = { ...released, [place]: released[place].filter((other) => other !== fact) };
  expect(breaksBetween(released, today)).toEqual([`${place}${fact} is gone`]);
});
