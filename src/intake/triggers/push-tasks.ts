export { matchPush } from './match-push';
export { jsonOf, readPush } from './read-push';
