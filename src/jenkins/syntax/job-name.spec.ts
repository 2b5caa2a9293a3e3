import { parseExecutionUrl } from './job-name';

it.each([
  ['job/app/7/', { job: 'app', number: 7 }],
  ['https://ci.example.com/jenkins/job/team/job/%E6%9E%84%20a/12', { job: 'team/构 a', number: 12 }],
  ['job/matrix/./os=linux,jdk=17/3/', { job: 'matrix', number: 3 }],
  ['job/matrix/default/3/', { job: 'matrix', number: 3 }],
  ['job/maven/com.example$core/3/', { job: 'maven', number: 3 }],
  ['job/default/job/a=b/3/', { job: 'default/a=b', number: 3 }],
  ['job/job/job/job/3/', { job: 'job/job', number: 3 }],
  ['job/job/default/3/', { job: 'job', number: 3 }],
  ['http://job/job/app/3/', { job: 'app', number: 3 }],
  ['job/100%/3/', { job: '100%', number: 3 }],
  ['job/app/indexing/', null],
  ['computer/agent/3/', null],
])('reads the execution at %s', (url, ref) => expect(parseExecutionUrl(url)).toEqual(ref));
