import type { Capabilities } from '../../fleet/capabilities/capabilities';
import { Failure } from '../../platform/commands/failure';
import { type Flags, splitPair, words } from './flags';

/* The flags that say what a controller or a pool offers, and which tenants it serves. */

type Tools = Capabilities['tools'];

export interface CapabilityOptions {
  label?: string[];
  language?: string[];
  tool?: Tools;
  hideTool?: string[];
  asReported?: boolean;
}

function tools(text: string, flag: string, earlier: Tools = {}): Tools {
  const [name, versions] = splitPair(text, flag);
  const tool = name.toLowerCase();
  return { ...earlier, [tool]: words(versions, flag, Object.hasOwn(earlier, tool) ? earlier[tool] : []) };
}

/** What an operator says that a controller has. */
export const CAPABILITY_FLAGS: Flags = {
  '--label <labels>': { about: 'its labels, as docker,linux', parse: words },
  '--language <names>': { about: 'its languages, as java,go', parse: words },
  '--tool <name=versions>': { about: 'a tool that it has, as jdk=8,17; repeat it for more', parse: tools },
  '--hide-tool <names>': { about: 'tools that it reports and builds must not count on, as python,gcc', parse: words },
  '--as-reported': 'forget the labels, languages and tools that were stated before',
};

/** For `SettingsSaver`, which keeps what is undefined here. A tool is hidden by stating it with no versions. */
export function capabilitiesOf({ label, language, tool, hideTool = [], asReported }: CapabilityOptions) {
  const hidden = hideTool.map((name) => name.toLowerCase());
  const both = hidden.find((name) => tool && Object.hasOwn(tool, name));
  if (both) throw new Failure(`Both --tool and --hide-tool name ${both}; keep one.`);
  const forgotten = asReported ? [] : undefined;
  return {
    labels: label ?? forgotten,
    languages: language ?? forgotten,
    tools: (stated?: Tools): Tools => ({
      ...(tool ?? (asReported ? {} : stated)),
      ...Object.fromEntries(hidden.map((name) => [name, []])),
    }),
  };
}

export interface ServedTenantsOptions {
  tenants?: string[];
  allTenants?: boolean;
}

export const SERVED_TENANTS_FLAGS: Flags = {
  '--tenants <names>': { about: 'the only tenants whose builds it takes, as payments,search', parse: words },
  '--all-tenants': 'name no tenants, so that it takes the builds of all that share',
};

export function tenantsOf({ tenants, allTenants }: ServedTenantsOptions): string[] | null | undefined {
  if (tenants && allTenants) throw new Failure('Give either --tenants or --all-tenants.');
  if (tenants?.length === 0) throw new Failure('--tenants names no tenant. For all that share, use --all-tenants.');
  return allTenants ? null : tenants;
}
