export { eventually, until } from '../../rig/wait.mjs';
