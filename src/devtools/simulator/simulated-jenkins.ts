import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ActivityRecord, type RecordedExecution, type RecordedHold, type RecordedTrigger } from './activity-record';
import { type Backup, Disk } from './disk';
import { Listener } from './http/listener';
import { JENKINS_HOME } from './model/built-in-node';
import { Jenkins, type Machine } from './model/jenkins';
import { usedBytes } from './model/space';
import {
  type InjectedFaults,
  type SeenRequest,
  type SimulatorOptions,
  type SimulatorSettings,
  type SimulatorSetup,
  withDefaults,
} from './options';

/** A stand-in for one Jenkins controller. It answers as Jenkins does, and runs no code. */
export class SimulatedJenkins {
  faults: InjectedFaults = {};
  requestCount = 0;
  /** Called before a request is handled, so it may set a fault for that very request, or crash the controller. */
  onRequest?: (request: SeenRequest) => void;

  private boundPort: number;
  private readonly machine: Machine;
  private process?: { jenkins: Jenkins; listener: Listener };
  private closed = false;
  private portReleased = Promise.resolve();

  private constructor(private readonly settings: SimulatorSettings) {
    const { home } = settings;
    if (home) mkdirSync(home, { recursive: true });
    this.boundPort = settings.port ?? 0;
    this.machine = {
      settings,
      activity: new ActivityRecord(settings),
      disk: new Disk(home && join(home, 'disk.jsonl')),
      workspaces: new Disk(home && join(home, 'workspaces.jsonl')),
      exit: () => void this.shutDown(),
      restart: () => void this.restart({ loadingMs: settings.restartMs }),
      url: () => this.url,
    };
  }

  static async start(options: SimulatorOptions = {}): Promise<SimulatedJenkins> {
    const simulated = new SimulatedJenkins(withDefaults(options));
    await simulated.boot();
    return simulated;
  }

  get port(): number {
    return this.boundPort;
  }

  /** With the context path, and without a last slash. */
  get url(): string {
    const { tls, host, contextPath } = this.settings;
    return `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${this.port}${contextPath}`;
  }

  get token(): string {
    return this.settings.token;
  }

  get running(): boolean {
    return this.process !== undefined;
  }

  get executions(): RecordedExecution[] {
    return this.machine.activity.executions;
  }

  get triggers(): RecordedTrigger[] {
    return this.machine.activity.triggers;
  }

  get holds(): RecordedHold[] {
    return this.machine.activity.holds;
  }

  /** The paths of all in `workspace/`, such as `app` and `app/out.txt`. */
  get workspaceFiles(): string[] {
    const root = `${JENKINS_HOME}/workspace/`;
    return this.machine.workspaces
      .keys(root)
      .map((path) => path.slice(root.length))
      .sort();
  }

  configure(setup: SimulatorSetup): void {
    Object.assign(this.settings, withDefaults({ ...this.settings, ...setup }));
  }

  /** Fills the disk with something else, or empties it, until so much is free. */
  setFreeSpace(bytes: number): void {
    this.configure({ disk: { ...this.settings.disk, free: bytes + usedBytes(this.machine) } });
  }

  /** Resolves once the port is open. For `loadingMs` after that, every answer is 503. */
  async boot({ loadingMs = 0 }: { loadingMs?: number } = {}): Promise<void> {
    await this.portReleased;
    if (this.process) throw new Error('The simulated Jenkins is already running');
    const jenkins = new Jenkins(this.machine);
    const listener = new Listener(jenkins, this);
    this.process = { jenkins, listener };
    try {
      this.boundPort = await listener.listen(this.boundPort);
    } catch (error) {
      this.process = undefined;
      throw error;
    }
    if (loadingMs > 0) jenkins.lifetime.after(loadingMs, () => jenkins.load());
    else jenkins.load();
  }

  /** Like `kill -9`. It takes effect at once; the promise only says that the port is free. */
  crash(): Promise<void> {
    return this.stop((jenkins) => jenkins.crash());
  }

  /** Like `kill -TERM`: the queue is saved, and executions that can't resume are aborted. */
  async shutDown(): Promise<void> {
    const { process } = this;
    if (process?.jenkins.hook) await process.jenkins.hook.announceShutdown();
    await (this.process === process ? this.stop((jenkins) => jenkins.shutDown()) : this.portReleased);
  }

  async restart(options: { loadingMs?: number } = {}): Promise<void> {
    await this.shutDown();
    if (!this.closed) await this.boot(options);
  }

  /** Shuts down for good: a restart that is under way doesn't bring it back. */
  close(): Promise<void> {
    this.closed = true;
    return this.shutDown();
  }

  backup(): Backup {
    return this.machine.disk.backup();
  }

  restore(backup: Backup): void {
    if (this.process) throw new Error('Stop the simulated Jenkins before restoring a backup');
    this.machine.disk.restore(backup);
  }

  /** Does now what Jenkins does 60 s after its queue changes. A crash then brings the saved items back. */
  saveQueue(): void {
    if (!this.process?.jenkins.ready) throw new Error('The simulated Jenkins is not running');
    this.process.jenkins.queue.save();
  }

  private stop(end: (jenkins: Jenkins) => void): Promise<void> {
    const { process } = this;
    if (process) {
      this.process = undefined;
      this.portReleased = process.listener.close();
      end(process.jenkins);
      process.jenkins.hook?.end();
    }
    return this.portReleased;
  }
}
