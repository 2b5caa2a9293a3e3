// OLD: import from builds/lifecycle/lane-key
export * from '../builds/lifecycle/lane-key';
