/*
 * The marker by which an execution is recognized as ours, and the other parameters that the scheduler adds to a
 * trigger.
 */

export const MARKER_PARAMETER = 'JSCHED_ATTEMPT';

/** Names that the trigger request itself uses. */
export const RESERVED_PARAMETERS = [MARKER_PARAMETER, 'delay', 'token', 'cause'];

/** The variables through which scripts see the fleet's build in place of the controller's. */
export const FLEET_VARIABLES = ['BUILD_NUMBER', 'BUILD_ID', 'BUILD_TAG', 'BUILD_DISPLAY_NAME', 'BUILD_URL'] as const;

/**
 * When a freestyle run ends, Jenkins kills every process that has the run's number, its job and this variable's usual
 * value. A concurrent build may have that number as its fleet build number, so we give the variable another value.
 */
export const PROCESS_KILLER_COOKIE = { name: 'HUDSON_SERVER_COOKIE', text: 'jsched' } as const;

/** The variables that tell the build of a push its ref and commit. */
export const PUSH_VARIABLES = { ref: 'JSCHED_PUSH_REF', commit: 'JSCHED_PUSH_COMMIT' } as const;

/** The parameters that pin a checkout to a commit. */
export const PIN_PARAMETERS = ['JSCHED_GIT_SKIP', 'JSCHED_GIT_PIN', 'JSCHED_GIT_BRANCH'] as const;

export const isPushParameter = (name: string): boolean => /^JSCHED_(PUSH|GIT)_/i.test(name);

/** Whether the scheduler adds a parameter of this name. A job may also declare one of `FLEET_VARIABLES` itself. */
export const isSchedulerParameter = (name: string): boolean =>
  isPushParameter(name) || [MARKER_PARAMETER, PROCESS_KILLER_COOKIE.name, ...FLEET_VARIABLES].includes(name);

export const markerPrefix = (installationId: string): string => `jsched-${installationId}-`;

/** The build's id, which follows the prefix in an attempt's marker. */
export function buildIdIn(marker: string | null): number | undefined {
  const id = /^jsched-[\da-f]+-(\d{1,15})-/.exec(marker ?? '')?.[1];
  return id ? Number(id) : undefined;
}

/** A warm-up's marker never begins like an attempt's. */
export const warmUpMarkerPrefix = (installationId: string): string => `jsched-warm-up-${installationId}-`;

export interface RunAction {
  _class?: string;
  causes?: { _class?: string; note?: string; upstreamProject?: string; shortDescription?: string }[];
  parameters?: { name?: string; value?: unknown }[];
}

export const MARKER_FIELDS = 'causes[note,upstreamProject],parameters[name,value]';

/**
 * Reads the marker from a run's actions. The cause's note wins, as it survives a script that rewrites its job. The
 * parameter doesn't count where Jenkins passed it on, as to a downstream build or to someone's replay.
 */
export function markerIn(actions: (RunAction | null)[] = []): string | null {
  const causes = actions.flatMap((action) => action?.causes ?? []);
  const note = causes.find((cause) => cause.note?.startsWith('jsched-'))?.note;
  if (note) return note;
  if (causes.some((cause) => cause.upstreamProject || /Replay|Restart|Rebuild/.test(cause._class ?? ''))) return null;
  const value = actions
    .flatMap((action) => action?.parameters ?? [])
    .find(({ name }) => name === MARKER_PARAMETER)?.value;
  return typeof value === 'string' && value ? value : null;
}

/** The hook gives a run that arrives out of order such a number for a moment, before any of its steps runs. */
export const isProvisional = (number: number): boolean => number >= 2_100_000_000;
