import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { scrapeText } from './scrape';

const inRepository = (path: string) => join(__dirname, '../..', path);
const read = (path: string) => readFileSync(inRepository(path), 'utf8');

const RULES = 'monitoring/prometheus-rules.yml';
const RULE_TESTS = 'monitoring/prometheus-rules.test.yml';
/** Where scripts/setup-promtool.sh puts it. */
const UNPACKED = inRepository('.tools/promtool/bin/promtool');

function expectPromtoolPasses(args: string[], input = '') {
  const { status, error, stdout, stderr } = spawnSync(existsSync(UNPACKED) ? UNPACKED : 'promtool', args, {
    input,
    encoding: 'utf8',
  });
  expect(status === 0 ? 'passed' : `${error?.message ?? ''}${stdout}${stderr}`).toBe('passed');
}

const rules: { alert: string; expr: string }[] = parse(read(RULES)).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(read('monitoring/grafana-dashboard.json'));
const queries: string[] = [
  ...dashboard.panels.flatMap(({ targets = [] }) => targets.map(({ expr }) => expr)),
  ...dashboard.templating.list.flatMap(({ query }) => /^label_values\((.*), \w+\)$/.exec(query)?.[1] ?? []),
].map((query) => query.replaceAll('$__rate_interval', '1m'));

/** What is left of a query without its matchers, ranges, groupings, functions, numbers and operators. */
const metricsIn = (query: string) =>
  query
    .replace(/{[^}]*}|\[\w+]|\b(by|without|on) \([^)]*\)/g, '')
    .replace(/\b(and|unless|\w+\s*\()/g, ' ')
    .match(/\b[a-z_]\w*/g) ?? [];

async function liveScrape() {
  const api = await startScheduler();
  await api.addController('a "quoted\\ 名');
  await api.saveJob('job', freestyle('true'));
  await api.run('job');
  return until(async () => {
    const text = await scrapeText(api);
    return /^jsched_controller_disk_free_bytes{/m.test(text) && text;
  });
}

describe('promtool', () => {
  it('accepts a live scrape', async () => expectPromtoolPasses(['check', 'metrics'], await liveScrape()));

  it('accepts the rules', () => expectPromtoolPasses(['check', 'rules', inRepository(RULES)]));

  it('passes the tests of the rules, in which each fires and each stays silent', () => {
    expectPromtoolPasses(['test', 'rules', inRepository(RULE_TESTS)]);
    const cases = parse(read(RULE_TESTS)).tests.flatMap((test) => test.alert_rule_test);
    expect(new Set(cases.map(({ alertname, exp_alerts }) => `${alertname} ${exp_alerts.length}`))).toEqual(
      new Set(rules.flatMap(({ alert }) => [`${alert} 0`, `${alert} 1`])),
    );
  });

  it("parses the dashboard's queries", async () => {
    const file = join(await temporaryFolder(), 'queries.yml');
    const asRules = queries.map((expr, index) => ({ record: `query_${index}`, expr }));
    await writeFile(file, stringify({ groups: [{ name: 'dashboard', rules: asRules }] }));
    expectPromtoolPasses(['check', 'rules', file]);
    expect(queries.length).toBeGreaterThan(30);
  });
});

it('has in a live scrape what the dashboard, the rules and the manual name', async () => {
  const text = await liveScrape();
  const samples = text.split('\n').filter((line) => /^\w/.test(line));
  // Prometheus makes `up` itself.
  const names = new Set(['up', ...samples.map((line) => /^\w+/.exec(line)[0])]);
  const all = [...queries, ...rules.map(({ expr }) => expr)];
  expect(all.filter((query) => metricsIn(query).length === 0)).toEqual([]);
  expect(all.flatMap(metricsIn).filter((name) => !names.has(name))).toEqual([]);

  const wanted = all
    .flatMap((query) => [...query.matchAll(/(jsched_\w+){([^}]*)}/g)])
    .flatMap(([, name, matchers]) =>
      [...matchers.matchAll(/(\w+)=~?"([\w|]+)"/g)].flatMap(([, label, values]) =>
        values.split('|').map((value) => [`${name}{`, `${label}="${value}"`]),
      ),
    );
  expect(wanted).toContainEqual(['jsched_reruns_total{', 'cause="refused"']);
  expect(wanted.filter((parts) => !samples.some((line) => parts.every((part) => line.includes(part))))).toEqual([]);

  const manual = read('docs/operating/metrics.md');
  expect(new Set(manual.match(/(?<=^\| `)jsched_\w+/gm))).toEqual(new Set(text.match(/(?<=^# TYPE )jsched_\w+/gm)));
  expect(manual.match(/(?<=^\| `)Jsched\w+/gm)).toEqual(rules.map(({ alert }) => alert));
});
