// OLD: inject KeptBuildsService.
export { KeptBuildsService as KeepChecksRepository } from './kept-builds.service';
