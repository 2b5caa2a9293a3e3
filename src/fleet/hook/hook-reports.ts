import { z } from 'zod';
import { HOOK_PARTS, type PartReports } from '../../jenkins/client/hook-parts';
import { oneLine } from '../../platform/text/words';

/** What a hook says of its parts. Parts that this release doesn't know are dropped. */
export const partReports = z.record(z.string(), z.string().nullable()).transform((parts): PartReports =>
  Object.fromEntries(
    HOOK_PARTS.flatMap(({ name }) => {
      const problem = parts[name];
      return problem === undefined ? [] : [[name, problem && oneLine(problem, 300)]];
    }),
  ),
);

/** What the hook in `init.groovy.d` said when it enrolled. It holds for that Jenkins session. */
export interface InstalledHook {
  session: string | null;
  /** The first release's hook reports none. */
  parts?: PartReports;
}

/** What came of loading the hook into that Jenkins session. */
export interface LoadedHook {
  session: string | null;
  parts?: PartReports;
  /** In place of `parts`: why the script did not run. `closed` if Jenkins or a proxy refused the script console. */
  failure?: { cause: string; closed: boolean };
}
