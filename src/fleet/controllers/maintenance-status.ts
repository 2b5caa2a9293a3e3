/** What running operations are doing to controllers. `MaintenanceStatusQueries` in operations/maintenance implements it. */
export abstract class MaintenanceStatus {
  /** The controllers that an operation has yet to drain. */
  abstract awaitedControllerIds(): Promise<Set<number>>;
  abstract restartingControllerIds(): Promise<Set<number>>;
}
