export * from '../../rig/job-xml.mjs';
