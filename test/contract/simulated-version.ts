import { NEWEST_VERSION } from '../../src/devtools/simulator';

/** The version that the contract tests' simulators play. Each test file has its own copy of this. */
export const simulated = { version: NEWEST_VERSION };
