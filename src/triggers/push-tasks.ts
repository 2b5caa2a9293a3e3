export { matchPush } from './push-match';
export { jsonOf, readPush } from './push-payload';
