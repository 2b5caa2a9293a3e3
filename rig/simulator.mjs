// The simulated Jenkins of this checkout's build, whichever build the instances run.
export { SimulatedJenkins } from '../dist/devtools/simulator/index.js';
