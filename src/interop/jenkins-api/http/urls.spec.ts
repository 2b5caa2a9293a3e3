import { jenkinsUrlOf } from './base-url';
import { routedUrl } from './routed-url';

it.each([
  ['/api/v1/jobs/job/a', '/api/v1/jobs/job/a'],
  ['/jenkins//api/json?tree=a//b', '/jenkins/api/json?tree=a//b'],
  ['/jenkins/job/a/job/b%20c//7/api/json', '/jenkins/job/a%2Fb%20c/run/7/api/json'],
  ['/jenkins/job/job/job/7/lastBuild/', '/jenkins/job/job%2F7/run/lastBuild'],
  ['/builds/7//api/json?tree=a', '/jenkins/queue/item/7/executable/api/json?tree=a'],
  ['/builds/7/consoleText', '/builds/7/consoleText'],
  ['/jenkins/job/a/constructor', '/jenkins/job/a/constructor'],
  ['/jenkins/view/team/job/a/view/All/job/b/build', '/jenkins/job/a%2Fb/build'],
  ['/jenkins/job/a/view/All/api/json', '/jenkins/job/a/view/All/api/json'],
  ['/jenkins/job/a/1/artifact/job/x', '/jenkins/job/a/run/1/artifact/job/x'],
])('%s is routed as %s', (url, routed) => {
  expect(routedUrl(url)).toBe(routed);
});

it.each([
  [{ host: '10.0.0.5:3000' }, 'http://10.0.0.5:3000/jenkins/'],
  [{ host: '[::1]:3000' }, 'http://[::1]:3000/jenkins/'],
  [{ host: 'Tools.example.com' }, 'https://tools.example.com/ci/jenkins/'],
  [{ host: 'inner', 'x-forwarded-host': 'tools.example.com:443' }, 'https://tools.example.com/ci/jenkins/'],
  [
    { host: 'inner', 'x-forwarded-host': 'a.example, b', 'x-forwarded-proto': 'https, http' },
    'https://a.example/jenkins/',
  ],
  [{ host: 'a.example', 'x-forwarded-port': '8443', 'x-forwarded-prefix': '/x/' }, 'http://a.example:8443/x/jenkins/'],
  [
    { host: 'inner', forwarded: 'for=1.2.3.4;Proto=https;host="a.example:8443", host=b' },
    'https://a.example:8443/jenkins/',
  ],
  [{ host: 'inner', 'x-jenkins-base': 'https://jenkins.example.com' }, 'https://jenkins.example.com/'],
  [{ host: 'inner', 'x-forwarded-proto': 'javascript' }, 'https://tools.example.com/ci/jenkins/'],
  [{}, 'https://tools.example.com/ci/jenkins/'],
])('a caller that sent %j is told %s', (headers, base) => {
  expect(jenkinsUrlOf({ headers }, 'https://tools.example.com/ci')).toBe(base);
});
