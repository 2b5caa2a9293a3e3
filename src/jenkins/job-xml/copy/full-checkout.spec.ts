import { INTO_FOLDER, ONLY_SOURCES, scmPipeline } from '../../../../test/stories/repositories';
import { descendants, parseXml, textOf } from '../dom/xml';
import { jenkinsfileJobXml } from './checkout-jobs';
import { preparePinning } from './git-pin';

describe('the Jenkinsfile of a Pipeline that may be rerun', () => {
  it.each([
    ['at the top', {}, 'Jenkinsfile', []],
    ['in the folder that is checked out into', { extensions: INTO_FOLDER }, 'app/Jenkinsfile', []],
    ['among the sparse paths', { extensions: ONLY_SOURCES }, 'Jenkinsfile', ['src', '/Jenkinsfile']],
    ['where a full checkout had it', { extensions: INTO_FOLDER, lightweight: false }, 'Jenkinsfile', []],
    ['where Jenkins fell back to one', { extensions: INTO_FOLDER, branch: 'origin/main' }, 'Jenkinsfile', []],
  ])('is read %s', (_, options, scriptPath, sparsePaths) => {
    const xml = scmPipeline('https://git.example.com/app.git', options);
    const [copy, reader] = [parseXml(xml), parseXml(jenkinsfileJobXml(xml))];
    preparePinning(copy, false, true);
    expect(textOf(copy, 'definition', 'lightweight')).toBe('false');
    expect(textOf(copy, 'definition', 'scriptPath')).toBe(scriptPath);
    expect(textOf(reader, 'publishers', 'hudson.tasks.ArtifactArchiver', 'artifacts')).toBe(scriptPath);
    for (const root of [copy, reader])
      expect(descendants(root).flatMap((it) => (it.tagName === 'path' ? textOf(it) : []))).toEqual(sparsePaths);
  });
});
