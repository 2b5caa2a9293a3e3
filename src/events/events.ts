/** Every event and its payload. An event only wakes its listeners. It may be missed, so it is never the only record. */
export interface Events {
  /** A controller was registered, or its registration replaced. */
  'controller.registered': { controllerId: number };
  /** A controller's row changed in any other way, or is gone. The id 0 stands for all controllers. */
  'controller.changed': { controllerId: number };
  /** A controller's hook says that an execution started or ended, or that Jenkins is shutting down. */
  'controller.pushed': { controllerId: number; event: 'started' | 'ended' | 'stopping'; session: string };
  'controller.down': { controllerId: number };

  /** Builds were accepted. These are the oldest of them in each lane. */
  'build.received': { firsts: { lane: string; buildId: number }[] };
  /** A slot is reserved for the build, and its attempt is to be started. */
  'build.execute': { buildId: number };
  /** The build's attempt is closed, and the build is back at the front of its lane. */
  'build.redo': { lane: string; buildId: number };
  /** The build has a final status. `waited` tells that it ended in the queue. */
  'build.ended': { lane: string; buildId: number; jobId: number; status: string; waited: boolean };
  /** A waiting build was given another priority, and with that another lane. */
  'build.moved': { from: string; lane: string; buildId: number };
  /** A running build has begun to do nothing but wait, or works again. */
  'build.idle': { buildId: number };
  /** Someone asked for the build's attempt to be stopped. */
  'build.stopping': { buildId: number; controllerId: number };
  /** Someone follows the build's log. */
  'log.watched': { buildId: number };

  /** A job was saved, renamed, disabled, enabled or deleted, or its script showed what it declares. */
  'job.changed': { jobId: number };
  /** A job's workspace was made by a warm-up, or forgotten. */
  'workspace.changed': { jobId: number };
  /** The scheduling settings, a pause or a tenant's quota changed. */
  'rules.changed': Record<string, never>;
  /** A lock was taken or freed, or a resource was saved or deleted. */
  'locks.changed': Record<string, never>;
  /** A pool was saved or deleted, or its pods or its troubles changed. */
  'pool.changed': Record<string, never>;
  /** An operation was asked for, or cancelled. */
  'operation.changed': Record<string, never>;
  /** A build has ended whose job has downstream jobs. */
  'downstream.due': Record<string, never>;
  'delivery.due': Record<string, never>;
  /** A transfer of a build's artifacts has ended. `discardable` says that the job's discard rule applies to it. */
  'artifacts.transferEnded': { jobId: number; status: string; discardable: boolean };
  'token.changed': Record<string, never>;
  /** Events from other instances may have been missed. */
  'relay.resumed': Record<string, never>;
}

export type EventName = keyof Events;

/** What this instance did, for the metrics. No other instance hears these, so their counts add up across instances. */
export interface MetricEvents {
  'metric.accepted': { tenant: string };
  /** A build's first start. */
  'metric.started': { waitedMs: number };
  /** `sinceSlotMs` runs from when the attempt got its slot. */
  'metric.triggered': { sinceSlotMs: number };
  /** `cause` is the status of the attempt that was closed. */
  'metric.requeued': { cause: string };
  'metric.finished': { tenant: string; status: string };
  /** An execution with our marker was left running, as the database can't account for it. Sent at every poll. */
  'metric.unknownExecution': { controllerId: number; controller: string; marker: string; what: string };
  'metric.dispatched': { tookMs: number };
  /** `ageMs` runs from the event that the webhook tells of. */
  'metric.webhookTried': { outcome: 'delivered' | 'failed' | 'given_up'; ageMs: number };
}
