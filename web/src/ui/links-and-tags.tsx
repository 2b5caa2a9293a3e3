import { Link } from 'wouter';
import type { Build, Controller, Requires, Waiting } from '../api/types';
import { to } from '../app/address';
import { useReasons } from '../i18n/codes';
import { useCommon } from '../i18n/common';
import { headingOf } from '../i18n/words';

export const buildName = ({ job, number }: Pick<Build, 'job' | 'number'>): string => `${job} #${number}`;

export function BuildLink({ build }: { build: Pick<Build, 'id' | 'job' | 'number'> }) {
  return (
    <Link href={to.build(build.id)} style={{ fontWeight: 500 }}>
      {buildName(build)}
    </Link>
  );
}

export const JobLink = ({ name }: { name: string }) => <Link href={to.job(name)}>{name}</Link>;

export const ControllerLink = ({ name }: { name: string }) => <Link href={to.controller(name)}>{name}</Link>;

export function Tags({ tags }: { tags: string[] }) {
  return (
    <span className="tags">
      {tags.map((tag, index) => (
        <span key={index} className="tag">
          {tag}
        </span>
      ))}
    </span>
  );
}

export const requirementTags = ({ labels = '', language = '', tools = {} }: Requires): string[] =>
  [labels, language, ...Object.entries(tools).map((tool) => tool.join(' '))].filter(Boolean);

/** A job's requirements, with those by which a build has narrowed them. */
export function Requirements({ requires, narrowed = {} }: { requires: Requires; narrowed?: Requires }) {
  const { anyController } = useCommon();
  const tags = [...new Set([requires, narrowed].flatMap(requirementTags))];
  return tags.length > 0 ? <Tags tags={tags} /> : <span className="muted">{anyController}</span>;
}

export const toolTags = ({ tools }: Controller['capabilities']): string[] =>
  Object.entries(tools).map(([tool, versions]) => `${tool} ${versions.join(', ')}`);

export const capabilityTags = (has: Controller['capabilities']): string[] => [
  ...has.labels,
  ...has.languages,
  ...toolTags(has),
];

/** The heading is translated; the server's own sentence follows it. */
export function Reason({ waiting, heading }: { waiting: Waiting; heading?: string }) {
  const reasons = useReasons();
  return (
    <>
      <div style={{ fontWeight: 500 }}>{heading ?? headingOf(reasons, waiting.reason)}</div>
      <div className="small muted wrap" lang="en">
        {waiting.message}
      </div>
    </>
  );
}
