import { randomUUID } from 'node:crypto';
import { className } from '../config/plugins';
import { child, isTrue, textOf } from '../config/xml';
import { environmentOf } from '../execution/environment';
import { jenkinsfileIn, recordCheckout, revisionOf } from '../execution/git';
import { Interruption, type Journal, RunThread, Unsupported } from '../execution/run-thread';
import { DISABLE_CONCURRENT, DISABLE_RESUME } from '../model/item';
import type { Jenkins } from '../model/jenkins';
import type { Checkout, Run } from '../model/run';
import { type Context, trace } from './context';
import { isDeclarative, runDeclarative } from './declarative';
import { runBody } from './interpreter';
import { parseScript } from './parser';
import type { Statement } from './syntax';
import { ScriptError, Variables } from './values';

/* Starts and resumes a Pipeline run. */

const UNAPPROVED = [
  'org.jenkinsci.plugins.scriptsecurity.scripts.UnapprovedUsageException: script not yet approved for use',
  '\tat org.jenkinsci.plugins.scriptsecurity.scripts.ScriptApproval.using(ScriptApproval.java)',
].join('\n');

export async function runPipeline(jenkins: Jenkins, run: Run): Promise<void> {
  const { job, record } = run;
  const resumable = !job.property(DISABLE_RESUME);
  if (resumable) run.thread = new RunThread(openJournal(jenkins, run));
  else run.say('Resume disabled by user, switching to high-performance, low-durability mode.');
  try {
    const definition = child(job.config, 'definition');
    const inline = definition && className(definition).endsWith('.CpsFlowDefinition');
    if (inline && !isTrue(definition, 'sandbox')) {
      run.say(UNAPPROVED);
      return run.worsen('FAILURE');
    }
    const source = inline ? { script: textOf(definition, 'script') ?? '' } : fromScm(jenkins, run);
    record.pipeline = { ...source, resumable, hasFleetSteps: jenkins.hookParts.serves('steps', record) };
  } catch (error) {
    return report(run, error);
  }
  run.save();
  if (isTrue(job.property(DISABLE_CONCURRENT), 'abortPrevious')) {
    const causeClass = `${DISABLE_CONCURRENT}$CancelledCause`;
    const superseded = new Interruption(`Superseded by #${run.number}`, 'NOT_BUILT', 'superseded', { causeClass });
    for (const earlier of job.runs) if (earlier !== run) jenkins.runs.interrupt(earlier, superseded);
  }
  await jenkins.lifetime.moment();
  await execute(jenkins, run);
}

export async function resumePipeline(jenkins: Jenkins, run: Run): Promise<void> {
  const now = new Date(jenkins.lifetime.now()).toUTCString();
  run.thread = new RunThread(openJournal(jenkins, run));
  run.say(`Resuming build at ${now} after Jenkins restart\nReady to run at ${now}`);
  // The run comes back to its flyweight executor through the queue.
  jenkins.queue.takeId();
  if (jenkins.settings.resumeMs) {
    run.loading = true;
    jenkins.lifetime.after(jenkins.settings.resumeMs, () => {
      run.loading = false;
      jenkins.questions.changed();
    });
  }
  await execute(jenkins, run);
}

async function execute(jenkins: Jenkins, run: Run): Promise<void> {
  const { record, thread } = run;
  const context: Context = { jenkins, run, thread, variables: new Variables(), assigned: {}, overrides: {} };
  if (run.finished) return;
  record.inProgress = true;
  try {
    const statements = parseScript(record.pipeline?.script ?? '');
    if (record.pipeline) record.pipeline.begun = true;
    trace(context, 'Start of Pipeline');
    await runStatements(statements, context).finally(() => trace(context, 'End of Pipeline'));
  } catch (error) {
    report(run, error);
  }
  // A script that swallowed a stop still ends as aborted.
  if (record.interruption?.endedBy === 'user') run.worsen('ABORTED');
  record.inProgress = false;
  await jenkins.lifetime.moment();
}

async function runStatements(statements: Statement[], context: Context): Promise<void> {
  const pipeline = statements.find(isDeclarative);
  // What is defined above a `pipeline` block must be visible inside it.
  const others = statements.filter((each) => each !== pipeline);
  await runBody(
    others.map((each) => (each.kind === 'assign' ? { ...each, declares: false } : each)),
    context,
  );
  if (pipeline) await runDeclarative(pipeline, context);
}

function report(run: Run, error: unknown): void {
  if (!(error instanceof Interruption)) {
    run.say(`ERROR: ${error instanceof Error ? error.message : String(error)}`);
    return run.worsen('FAILURE');
  }
  if (error.options.reportAtEnd) run.say(error.message);
  run.say(`org.jenkinsci.plugins.workflow.actions.ErrorAction$ErrorId: ${randomUUID()}`);
  run.record.interruption ??= error.summary;
  run.worsen(error.result);
}

function fromScm({ settings }: Jenkins, run: Run): { script: string; scm: Checkout } {
  const definition = child(run.job.config, 'definition');
  if (!definition) throw new ScriptError('No flow definition, cannot run');
  const scm = revisionOf(settings, child(definition, 'scm'), environmentOf(run));
  if (!scm) throw new Unsupported(`the definition ${className(definition)} without a git repository`);
  const lightweight = isTrue(definition, 'lightweight');
  if (lightweight && scm.branch === 'detached') {
    throw new ScriptError(`fatal: couldn't find remote ref refs/heads/${scm.sha}`);
  }
  const path = textOf(definition, 'scriptPath') ?? 'Jenkinsfile';
  const script = jenkinsfileIn(settings, scm, path);
  if (script === undefined) throw new ScriptError(`Unable to find ${path} from git ${scm.url}`);
  if (lightweight) run.say(`Obtained ${path} from git ${scm.url}`);
  else recordCheckout(run, scm);
  return { script, scm };
}

function openJournal({ storage }: Jenkins, run: Run): Journal {
  const key = run.key('steps');
  const lines = (storage.get(key) ?? '').split('\n').filter(Boolean);
  return {
    entries: new Map(lines.map((line) => JSON.parse(line) as [string, unknown])),
    write: (position, outcome) => storage.append(key, `${JSON.stringify([position, outcome])}\n`),
  };
}
