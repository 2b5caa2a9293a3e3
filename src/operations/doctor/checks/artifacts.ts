import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readStoreRecord } from '../../../builds/artifacts/store/store-record.repository';
import { artifactDirOf, artifactsIn, refusesArtifactStore } from '../../../platform/config/artifact-settings';
import { sizeText } from '../../../platform/text/size-text';
import { reserveOf, spaceAt } from '../../../platform/util/free-space';
import type { DoctorCheck } from '../check';

const SAME_STORE =
  'Give every instance the same store. If it is gone for good, run "jsched fleet accept-store"; to do without one, set JSCHED_ARTIFACT_DIR=none.';

/** Whether this instance has the installation's artifact store, and room in it. */
export const artifacts: DoctorCheck = {
  name: 'artifacts',
  async run(context, report) {
    const { dataFolder } = context;
    const supplied = dataFolder && { JSCHED_ARTIFACT_DEFAULT_DIR: artifactsIn(dataFolder.path) };
    const environment: Record<string, string> = { ...supplied, ...context.environment };
    if (environment['JSCHED_ARTIFACT_S3_ENDPOINT']) return 'They are copied to an S3 store, which is not checked.';
    const folder = artifactDirOf(environment);
    const space = folder && existsSync(folder) ? await spaceAt(folder) : undefined;
    const reserve = space ? reserveOf(space, context.setting('JSCHED_ARTIFACT_RESERVE_BYTES')) : 0;
    if (space && space.total > 0 && space.free < reserve) {
      const message = `${folder} has ${sizeText(space.free)} free, and no artifact is copied below ${sizeText(reserve)}.`;
      report.warning('store_full', message, 'Enlarge the disk, or give jobs a rule that discards old artifacts.');
    }
    // The checks `database` and `schema` report why the record can't be read.
    const record = await context
      .database()
      .then(readStoreRecord)
      .catch(() => undefined);
    if (record && !refusesArtifactStore(environment) && !(folder && existsSync(join(folder, record.markerFile)))) {
      const here = folder ? `${folder} doesn't` : 'these settings name none';
      report.problem(
        'wrong_store',
        `The installation's artifact store holds the file ${record.markerFile}, and ${here}.`,
        SAME_STORE,
      );
    }
    return folder ? `They are copied to ${folder}.` : 'There is no store, so they stay on their controllers.';
  },
};
