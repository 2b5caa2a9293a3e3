import { ArtifactLists } from '../archive/artifact-lists';
import { CopyRequests } from '../archive/copy-requests';
import { DiscardRules } from '../archive/discard-rules';
import { FormerCopies } from '../archive/former-copies';
import { LogPace } from '../archive/log-pace';
import { LogReader } from '../archive/log-reader';
import { LogWriter } from '../archive/log-writer';
import { BuildParameters } from '../builds/build-parameters';
import { Builds } from '../builds/builds';
import { Lifecycle } from '../builds/lifecycle';
import { Markers } from '../builds/markers';
import { TrackRecords } from '../builds/track-records';
import { EventCenter } from '../events/event-center';
import { Fleet } from '../fleet/fleet';
import { Holds } from '../fleet/holds';
import { JobVersions } from '../jobs/job-versions';
import { TriggerIndex } from '../jobs/trigger-index';
import { Monitor } from '../monitor/monitor';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Installation } from '../platform/installation';
import { Log } from '../platform/log';
import { Secrets } from '../platform/secrets';
import { Settings } from '../platform/settings';
import { Term } from '../platform/term';
import { Warmer } from '../workspaces/warmer';
import { Unsent } from './unsent';

/** What the parts that drive Jenkins work with, for one term. */
export interface Duty {
  term: Term;

  unsent: Unsent;
  builds: Builds;
  parameters: BuildParameters;
  lifecycle: Lifecycle;
  markers: Markers;
  records: TrackRecords;
  versions: JobVersions;
  triggerIndex: TriggerIndex;
  fleet: Fleet;
  holds: Holds;
  monitor: Monitor;
  warmer: Warmer;
  logWriter: LogWriter;
  logReader: LogReader;
  logPace: LogPace;
  artifacts: CopyRequests;
  artifactLists: ArtifactLists;
  discardRules: DiscardRules;
  formerCopies: FormerCopies;
  events: EventCenter;
  installation: Installation;
  secrets: Secrets;
  settings: Settings;
  background: Background;
  clock: Clock;
  log: Log;
}
