import type { RunStart } from '../../../execution/history/history-route';
import { type ItemKind, kindOf } from '../config/kinds';
import { type ParameterDefinition, PARAMETERS_PROPERTY, readDefinition } from '../config/parameters';
import { child, childrenOf, element, isTrue, textOf, type XmlElement } from '../config/xml';
import type { Storage } from '../disk';
import type { Run } from './run';

const PIPELINE_PROPERTIES = 'org.jenkinsci.plugins.workflow.job.properties';
export const DISABLE_RESUME = `${PIPELINE_PROPERTIES}.DisableResumeJobProperty`;
export const DISABLE_CONCURRENT = `${PIPELINE_PROPERTIES}.DisableConcurrentBuildsJobProperty`;
export const PIPELINE_TRIGGERS = `${PIPELINE_PROPERTIES}.PipelineTriggersJobProperty`;
export const BUILD_DISCARDER = 'jenkins.model.BuildDiscarderProperty';

export interface ItemRecord {
  id: string;
  parentId?: string;
  name: string;
  config: XmlElement;
  /** A copy can't be built until its configuration is saved. */
  heldUntilSaved?: boolean;
  /** The file on disk where it differs from `config`, on a Jenkins that serves that file. */
  staleXml?: string;
}

/** A job or a folder. */
export class Item {
  readonly kind: ItemKind;
  /** By lower-case name. */
  readonly children = new Map<string, Item>();
  /** Oldest first. */
  runs: Run[] = [];
  /** Runs in progress, counted from the moment they leave the queue. */
  active = 0;
  deleted = false;
  /** By number, the runs that the hook has been told are coming. */
  readonly starts = new Map<number, RunStart>();
  /** How many runs its discarder kept when it was last applied, or -1. */
  keptRuns = -1;

  constructor(
    private readonly storage: Storage,
    readonly record: ItemRecord,
    readonly parent?: Item,
  ) {
    this.kind = kindOf(record.config);
  }

  get name(): string {
    return this.record.name;
  }

  get config(): XmlElement {
    return this.record.config;
  }

  get fullName(): string {
    return this.parent ? `${this.parent.fullName}/${this.name}` : this.name;
  }

  get displayName(): string {
    return textOf(this.config, 'displayName') || this.name;
  }

  get fullDisplayName(): string {
    return this.parent ? `${this.parent.fullDisplayName} » ${this.displayName}` : this.displayName;
  }

  /** Relative to the root, with a last slash. */
  get path(): string {
    return `${this.parent?.path ?? ''}job/${encodeSegment(this.name)}/`;
  }

  get disabled(): boolean {
    return isTrue(this.config, 'disabled');
  }

  get buildable(): boolean {
    return !this.disabled && !this.record.heldUntilSaved && !this.deleted;
  }

  get concurrent(): boolean {
    if (this.kind.name !== 'pipeline') return isTrue(this.config, 'concurrentBuild');
    const property = this.property(DISABLE_CONCURRENT);
    return !property || isTrue(property, 'abortPrevious');
  }

  /** Whether a run starts without an executor. */
  get flyweight(): boolean {
    return this.kind.name === 'pipeline' || this.kind.name === 'matrix';
  }

  get label(): string {
    return isTrue(this.config, 'canRoam') ? '' : (textOf(this.config, 'assignedNode')?.trim() ?? '');
  }

  get quietPeriodMs(): number {
    const seconds = textOf(this.config, 'quietPeriod')?.trim() ?? '';
    return 1000 * (/^\d+$/.test(seconds) ? Number(seconds) : 5);
  }

  get properties(): XmlElement[] {
    return childrenOf(this.config, 'properties');
  }

  /** The first property of a type. Jenkins ignores the others. */
  property(type: string): XmlElement | undefined {
    return child(this.config, 'properties', type);
  }

  get parameterDefinitions(): ParameterDefinition[] | undefined {
    const property = this.property(PARAMETERS_PROPERTY);
    return property && childrenOf(property, 'parameterDefinitions').map(readDefinition);
  }

  get triggers(): XmlElement[] {
    return [...childrenOf(this.config, 'triggers'), ...childrenOf(this.property(PIPELINE_TRIGGERS), 'triggers')];
  }

  /** Jenkins adds the element when anything first looks at the job's actions. */
  ensureActions(): XmlElement {
    const actions = child(this.config, 'actions') ?? element('actions');
    if (!this.config.children.includes(actions)) this.config.children.push(actions);
    return actions;
  }

  get nextBuildNumber(): number {
    return this.storage.load<number>(`next/${this.record.id}`) ?? 1;
  }

  assignBuildNumber(): number {
    const number = this.nextBuildNumber;
    this.storage.save(`next/${this.record.id}`, number + 1);
    return number;
  }

  raiseBuildNumber(next: number): number {
    this.storage.save(`next/${this.record.id}`, Math.max(next, this.nextBuildNumber));
    return this.nextBuildNumber;
  }

  save(staleXml?: string): void {
    this.record.staleXml = staleXml;
    if (!this.deleted) this.storage.save(`item/${this.record.id}`, this.record);
  }

  erase(): void {
    this.deleted = true;
    for (const run of this.runs) run.erase();
    this.storage.remove(`item/${this.record.id}`);
    this.storage.remove(`next/${this.record.id}`);
  }
}

export function encodeSegment(name: string): string {
  return encodeURIComponent(name)
    .replace(/%(2B|2C|3D)/g, (escape) => decodeURIComponent(escape))
    .replaceAll('~', '%7E');
}
