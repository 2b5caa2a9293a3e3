import { parseTree } from '../../../jenkins/syntax/api-tree';
import { Bean, BeanRenderer, LazyList, MAX_OBJECTS } from './bean';

const numbers = (total: number, asked = []) =>
  new LazyList(async (from, count) => {
    asked.push([from, count]);
    return Array.from(
      { length: Math.min(count, total - from) },
      (_, index) => new Bean(undefined, { number: from + index }),
    );
  });

describe('an answer', () => {
  it('reads only the fields and the range that are asked for', async () => {
    const asked = [];
    const bean = new Bean('Job', { builds: numbers(1e9, asked), costly: () => Promise.reject(new Error('read')) });
    expect(await new BeanRenderer().render(bean, parseTree('builds[number]{5,7}'))).toEqual({
      _class: 'Job',
      builds: [{ number: 5 }, { number: 6 }],
    });
    expect(asked).toEqual([[5, 2]]);
  });

  it('is refused, and never cut short, when it would be too large', async () => {
    const render = (value) => new BeanRenderer().render(new Bean('Job', { value }), parseTree('value[number]'));
    await expect(render(numbers(MAX_OBJECTS + 1))).rejects.toThrow('limit of 100000 objects');
    await expect(render(Array(65).fill('x'.repeat(2 ** 20)))).rejects.toThrow('limit of 64 MB');
  });

  it('stops reading lists once they are too large together', async () => {
    const asked = [];
    const jobs = Array.from({ length: 5 }, () => new Bean('Job', { builds: numbers(60_000, asked) }));
    await expect(new BeanRenderer().render(jobs, parseTree('builds[number]'))).rejects.toThrow(
      'limit of 100000 objects',
    );
    expect(asked).toEqual([
      [0, 100_001],
      [0, 40_001],
    ]);
  });
});
