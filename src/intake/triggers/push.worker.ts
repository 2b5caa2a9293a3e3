// What worker threads run for a push: its payload and the jobs' patterns are users' text, and may be slow.
export { matchPush } from './match-push';
export { jsonOf, readPush } from './read-push';
