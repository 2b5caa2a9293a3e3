import type { JenkinsItem, JenkinsResource } from '../../../jenkins/client/item-calls';
import { Failure } from '../../../platform/commands/failure';

/** Where jobs are read from. Reading changes nothing there. */
export interface JobSource {
  /** The source's URL or path. */
  readonly address: string;
  items(): Promise<SourceItem[]>;
  /** Throws an `UnreadableJob` if this job can't be read, and a `Failure` if none can. */
  config(name: string): Promise<string>;
  /** Its lockable resources. Throws an `UnreadableJob` if they can't be read. */
  resources(): Promise<JenkinsResource[]>;
  /** The source's time zone, as Java names it. Null if it can't be found out. */
  timeZone(): Promise<string | null>;
  close(): void;
}

/** A job or folder at the source. `problem` says why it can't be imported, where listing it has shown that already. */
export type SourceItem = JenkinsItem & { problem?: string };

/** The source can't give or change one job. The other jobs may be fine. */
export class UnreadableJob extends Error {}

export interface SourceFlags {
  from?: string;
  caFile?: string;
  timeZone?: string;
}

export const isUrl = (address: string): boolean => /^https?:\/\//i.test(address);

export function addressOf({ from }: SourceFlags): string {
  const address = (from ?? process.env.JENKINS_URL)?.trim();
  if (!address) throw new Failure('Say where the jobs are, with --from or JENKINS_URL.');
  return address;
}
