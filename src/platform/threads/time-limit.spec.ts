import { withinTime } from './time-limit';

const forEver = () => {
  for (;;);
};

it('stops work whose inner limit runs out together with the outer one', () => {
  for (let run = 0; run < 20; run++) expect(withinTime(5, () => [withinTime(5, forEver), 'went on'])).toBeNull();
});

it('lets work go on after an inner limit', () => {
  expect(withinTime(60_000, () => [withinTime(5, forEver), 'went on'])).toEqual({ value: [null, 'went on'] });
});
