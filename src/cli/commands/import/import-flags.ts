import { type Flags, repeated } from '../../flags/flags';

// The flags that `import`, `cutover` and `export` share.

export const CA_FILE_FLAG: Flags = { '--ca-file <file>': "the PEM certificate of the Jenkins' private authority" };
export const TIME_ZONE_FLAG: Flags = {
  '--time-zone <zone>': "the zone of that Jenkins' timers (default: it is asked, which takes Overall/Administer)",
};

export const FILTER_FLAGS: Flags = {
  '--exclude <pattern>': { about: 'leave these jobs out; repeat it for more', parse: repeated },
};
export const PATTERN_NOTE =
  'A pattern names a job, or a folder with all in it. * stands for any text, and letter case makes no difference.';

export const CONFLICT_FLAGS: Flags = {
  '--keep': 'where a job was edited on both sides, or is here from elsewhere, keep the one here',
  '--overwrite': "take the source's config.xml, whatever was done to the job here",
};
