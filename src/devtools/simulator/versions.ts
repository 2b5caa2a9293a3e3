/* The versions of Jenkins that the simulator plays, and how they differ. */

/** Both are checked against recordings of the real ones. */
export const NEWEST_VERSION = '2.568.2';
export const OLDEST_VERSION = '2.414.3';

export const isOlder = (version: string, than: string): boolean =>
  version.localeCompare(than, 'en', { numeric: true }) < 0;

export function traitsOf(version: string) {
  const since = (first: string) => !isOlder(version, first);
  return {
    /** Before that, a 404 is the servlet container's page, without `X-Jenkins`. */
    hasNotFoundPage: since('2.421'),
    reportsDiskSize: since('2.434'),
    /** Redirects are relative, and refusals have more headers. These came between 2.414 and 2.568; the version is a guess. */
    hasNewerHeaders: since('2.479'),
    /** Before that, what a crash leaves of a run looks like a failure, and a Pipeline's log says why. The version is a guess. */
    marksCrashedRuns: since('2.479'),
    /** `X-Text-Size` of plain `progressiveText` is the log's length. Before that it is the last CR or LF, and the text has no notes and ends at the last LF. */
    countsUnsentLog: since('2.509'),
    encryptsTriggerToken: since('2.528.3'),
    hasMultipartLog: since('2.534'),
    /** Before that, `config.xml` is the file on disk, which stays as it was posted until the job is saved. */
    servesConfigFromMemory: since('2.555.3'),
  };
}
