import { OLDEST_VERSION } from '../../src/devtools/simulator';
import { REAL } from './contract-controller';
import { simulated } from './simulated-version';

/* Runs contract tests again, with the simulator playing the oldest supported Jenkins. */

simulated.version = OLDEST_VERSION;

(REAL ? describe.skip : describe).each(['recordings', 'projects', 'pipelines'])(`%s on ${OLDEST_VERSION}`, (name) => {
  require(`./${name}.spec`);
});
