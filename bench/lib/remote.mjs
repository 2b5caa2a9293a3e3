// A controller's remote API without the scheduler, for the baselines.
import { request } from 'undici';
import { accessTo } from '../../rig/api.mjs';
import { SimulatedJenkins } from '../../rig/simulator.mjs';
import { tiny } from './inputs.mjs';
import { SLEEPER } from './work.mjs';

export const DIRECT_JOB = 'jsched-bench-direct';

/** The Jenkins that the environment names. Without one, a tiny run gets a `simulator`, and any other ends here. */
export async function realJenkins(benchmark) {
  const { JENKINS_URL, JENKINS_USER: username, JENKINS_TOKEN: apiToken } = process.env;
  if (tiny && !JENKINS_URL) {
    console.log(`Not run: ${benchmark} on a real Jenkins. The simulator stands in.`);
    const simulator = await SimulatedJenkins.start({ executors: 1 });
    return { simulator, ...accessTo(simulator) };
  }
  if (JENKINS_URL && username && apiToken) return { url: JENKINS_URL.replace(/\/+$/, ''), username, apiToken };
  console.log('Not run: set JENKINS_URL, JENKINS_USER and JENKINS_TOKEN.');
  return process.exit();
}

/** Returns a way to ask the controller. With a body it posts: text as XML, and an object as a form. */
export const remote = (url, user, token) => async (path, body) => {
  const isXml = typeof body === 'string';
  const type = isXml ? 'application/xml' : 'application/x-www-form-urlencoded';
  // By the same client as the calls to the scheduler, with which these are compared.
  const answer = await request(url + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Basic ${btoa(`${user}:${token}`)}`, ...(body && { 'content-type': type }) },
    body: isXml ? body : body && new URLSearchParams(body).toString(),
  });
  const text = await answer.body.text();
  if (answer.statusCode >= 400) throw new Error(`${path} gave ${answer.statusCode}`);
  return text;
};

/** Makes a job, and returns a way to trigger it. Jenkins would merge waiting builds whose values are equal. */
export async function directTrigger(ask) {
  await ask(`/createItem?name=${DIRECT_JOB}`, SLEEPER);
  let serial = 0;
  return (seconds = 0) =>
    ask(`/job/${DIRECT_JOB}/buildWithParameters?delay=0sec`, { DURATION: (seconds + serial++ / 1e9).toFixed(9) });
}
