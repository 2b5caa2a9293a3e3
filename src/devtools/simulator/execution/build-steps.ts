import { randomInt } from 'node:crypto';
import { posix } from 'node:path';
import { childrenOf, isTrue, textOf, type XmlElement } from '../config/xml';
import type { Jenkins } from '../model/jenkins';
import type { Run } from '../model/run';
import { runShell } from '../shell/shell';
import { archive, noArtifactsMessage } from './artifacts';
import { type Environment, expand } from './environment';
import { Interruption, type RunThread, Unsupported } from './run-thread';

/** Linux refuses to start a process with a longer `NAME=value`. */
const LONGEST_VARIABLE_BYTES = 131_071;
/** The exit status after SIGTERM. */
const TERMINATED = 143;

/** Steps that are skipped, as they change only how a log looks or who is told of a result. */
const WITHOUT_EFFECT = [
  'hudson.plugins.timestamper.TimestamperBuildWrapper',
  'hudson.plugins.ansicolor.AnsiColorBuildWrapper',
  'hudson.tasks.Mailer',
  'hudson.tasks.Fingerprinter',
];

interface StepContext {
  config: XmlElement;
  thread: RunThread;
  workspace: string;
  environment: Environment;
}

/** The wrappers, builders and publishers of a freestyle or Maven job, or of one configuration of a matrix. */
export class BuildSteps {
  constructor(
    private readonly jenkins: Jenkins,
    private readonly run: Run,
    private readonly context: StepContext,
  ) {}

  async runAll(): Promise<void> {
    const { config } = this.context;
    const maven = this.run.job.kind.name === 'maven';
    const passed = await this.runList('buildWrappers', 'prebuilders', 'builders');
    if (passed && maven) {
      this.run.say(`Executing Maven: ${textOf(config, 'goals') ?? 'install'} (simulated: Maven is not run)`);
      await this.runList('postbuilders');
    }
    await this.runList('publishers');
  }

  private async runList(...lists: string[]): Promise<boolean> {
    for (const step of lists.flatMap((list) => childrenOf(this.context.config, list))) {
      if (step.name === 'hudson.tasks.Shell') {
        if (!(await this.shell(step))) return false;
      } else if (step.name === 'hudson.tasks.ArtifactArchiver') this.archive(step);
      else if (!WITHOUT_EFFECT.includes(step.name)) throw new Unsupported(`the step ${step.name}`);
    }
    return true;
  }

  private async shell(step: XmlElement): Promise<boolean> {
    const { run } = this;
    const status = await this.launch(textOf(step, 'command') ?? '');
    if (status === 0) return true;
    if (status === Number(textOf(step, 'unstableReturn'))) {
      run.worsen('UNSTABLE');
      run.say("Build step 'Execute shell' changed build result to UNSTABLE");
      return true;
    }
    run.worsen('FAILURE');
    run.say("Build step 'Execute shell' marked build as failure");
    return false;
  }

  private async launch(script: string): Promise<number> {
    const { jenkins, run } = this;
    const { thread, workspace, environment } = this.context;
    const interpreter = /^#!(.*)/.exec(script)?.[1]?.trim() ?? '/bin/sh -xe';
    // Always 14 digits, so that the same build writes a log of the same length.
    run.say(`[${posix.basename(workspace)}] $ ${interpreter} /tmp/jenkins${randomInt(1e13, 1e14)}.sh`);
    const launchError = launchErrorOf(environment, workspace);
    if (launchError) {
      run.say(launchError);
      return -1;
    }
    try {
      return await runShell(script, { jenkins, thread, environment, directory: workspace, print: (b) => run.print(b) });
    } catch (error) {
      if (error instanceof Interruption) run.say('Terminated');
      // Its process was killed, which to the build is a step that failed.
      if (error instanceof Interruption && error.endedBy === 'script') return TERMINATED;
      throw error;
    }
  }

  private archive(step: XmlElement): void {
    const { run } = this;
    const { workspace, environment } = this.context;
    if (isTrue(step, 'onlyIfSuccessful') && run.record.result === 'FAILURE') return;
    const includes = expand(textOf(step, 'artifacts') ?? '', environment);
    run.say('Archiving artifacts');
    const count = archive(run, this.jenkins.files, workspace, includes, textOf(step, 'excludes'));
    if (count > 0 || isTrue(step, 'allowEmptyArchive') || run.record.result === 'FAILURE') return;
    run.say(`ERROR: Step ‘Archive the artifacts’ failed: ${noArtifactsMessage(includes)}`);
    run.worsen('FAILURE');
  }
}

function launchErrorOf(environment: Environment, workspace: string): string | undefined {
  const stack = '\tat hudson.Launcher$LocalLauncher.launch(Launcher.java)';
  for (const [name, value] of Object.entries(environment)) {
    if (value.includes('\0')) {
      const exception = `java.lang.IllegalArgumentException: Invalid environment variable value: "${value}"`;
      return ['ERROR: Build step failed with exception', exception, stack].join('\n');
    }
    if (Buffer.byteLength(`${name}=${value}`) > LONGEST_VARIABLE_BYTES) {
      const reason = 'Exec failed, error: 7 (Argument list too long) ';
      const cause = `Caused: java.io.IOException: Cannot run program "/bin/sh" (in directory "${workspace}"): ${reason}`;
      return ['FATAL: command execution failed', `java.io.IOException: ${reason}`, stack, cause, stack].join('\n');
    }
  }
  return undefined;
}
