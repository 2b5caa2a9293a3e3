// OLD: import from there.
export * from '../platform/commands/files';
