import ipaddr from 'ipaddr.js';
import { isAddressAllowed } from './webhook-address-policy';

describe('the address of a webhook', () => {
  it.each([
    ['8.8.8.8', true],
    ['10.1.2.3', true],
    ['::ffff:10.1.2.3', true],
    ['10.2.0.1', false],
    ['127.0.0.1', false],
    ['0.0.0.0', false],
    ['169.254.1.1', false],
    ['100.64.0.1', false],
    ['::1', false],
    ['::ffff:127.0.0.1', false],
    ['fd00::1', false],
  ])('%s is allowed beside 10.1.0.0/16: %s', (address, expected) =>
    expect(isAddressAllowed(address, [ipaddr.parseCIDR('10.1.0.0/16')])).toBe(expected),
  );
});
