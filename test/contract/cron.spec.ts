import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseCron } from '../../src/jenkins/syntax/cron';
import { CronMinute, MINUTE_MS } from '../../src/jenkins/syntax/cron-ticks';
import { InvalidInput } from '../../src/platform/text/invalid-input';
import { CASES, DEFAULT_ZONE, WINDOW_MINUTES, WINDOWS } from '../triggers/cron-cases';
import { ContractController, FORM, REAL } from './contract-controller';

/**
 * Our reading of timers against Jenkins' own: that of JENKINS_URL, or else the recorded one. With JENKINS_RECORD=1 the
 * recording is written anew. An answer is null for a spec that is refused.
 */
const RECORDING = join(__dirname, 'cron-answers.json');

/** It starts a timer on a job that is never saved. The ticks are those of the windows, counted in minutes since 1970. */
const SCRIPT = `
  def lineOf = { tab ->
    def fields = tab.@bits.toList() + [tab.@dayOfWeek as long]
    fields.withIndex().collect { bits, index -> (0..(index == 4 ? 6 : 59)).findAll { (bits >> it) & 1 }.join(',') }.join(' ')
  }
  def calendars = input.windows.collectMany { from ->
    (0..<input.minutes).collect { def time = Calendar.getInstance(TimeZone.getTimeZone(input.zone)); time.timeInMillis = from + it * 60000L; time }
  }
  def answers = input.cases.collect { given ->
    def parts = given.job.split('/').toList()
    def folder = parts.init().inject(Jenkins.get()) { parent, name -> new com.cloudbees.hudson.plugins.folder.Folder(parent, name) }
    def timer
    try { timer = new hudson.triggers.TimerTrigger(given.spec) } catch (IllegalArgumentException | antlr.ANTLRException refusal) { return null }
    timer.start(new FreeStyleProject(folder, parts.last()), true)
    def tabs = timer.@tabs
    def ticks = calendars.findAll { tabs.check(it) }.collect { it.timeInMillis.intdiv(60000) }
    [lines: tabs.@tabs.collect(lineOf), ticks: ticks.size(), digest: hudson.Util.getDigestOf(ticks.join(',')).take(8)]
  }
  print groovy.json.JsonOutput.toJson([version: Jenkins.VERSION, answers: answers])`;

async function askJenkins() {
  const input = { cases: CASES, zone: DEFAULT_ZONE, windows: WINDOWS, minutes: WINDOW_MINUTES };
  const coded = Buffer.from(JSON.stringify(input)).toString('base64');
  const script = `input = new groovy.json.JsonSlurperClassic().parseText(new String('${coded}'.decodeBase64(), 'UTF-8'))${SCRIPT}`;
  const { text } = await (
    await ContractController.open()
  ).send('POST', '/scriptText', FORM, String(new URLSearchParams({ script })));
  if (!text.startsWith('{')) throw new Error(text.slice(0, 1000));
  const { version, answers } = JSON.parse(text);
  const cases = CASES.map((given, index) => ({ ...given, answer: answers[index] }));
  if (process.env.JENKINS_RECORD) writeFileSync(RECORDING, JSON.stringify({ version, cases }));
  return cases;
}

const MINUTES = WINDOWS.flatMap((from) =>
  Array.from({ length: WINDOW_MINUTES }, (_, index) => new CronMinute(from + index * MINUTE_MS)),
);

function ourAnswer(spec: string, job: string) {
  try {
    const lines = parseCron(spec, job);
    const ticks = MINUTES.filter((minute) => minute.isTickOf(lines, DEFAULT_ZONE)).map(({ at }) => at / MINUTE_MS);
    return {
      lines: lines.map(({ minutes, hours, days, months, weekdays }) =>
        [minutes, hours, days, months, weekdays].join(' '),
      ),
      ticks: ticks.length,
      digest: createHash('md5').update(ticks.join(',')).digest('hex').slice(0, 8),
    };
  } catch (error) {
    if (error instanceof InvalidInput) return null;
    throw error;
  }
}

it('reads every timer as Jenkins does, and ticks in the same minutes', async () => {
  const theirs = REAL ? await askJenkins() : JSON.parse(readFileSync(RECORDING, 'utf8')).cases;
  expect(CASES.map(({ job, spec }) => ({ job, spec, answer: ourAnswer(spec, job) }))).toEqual(theirs);
}, 300_000);
