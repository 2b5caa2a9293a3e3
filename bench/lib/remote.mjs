// A controller's remote API without the scheduler, for the baselines.
import { SLEEPER } from './work.mjs';

export const DIRECT_JOB = 'jsched-bench-direct';

/** Returns a way to ask the controller. With a body it posts: text as XML, and an object as a form. */
export const remote = (url, user, token) => async (path, body) => {
  const isXml = typeof body === 'string';
  const answer = await fetch(url + path, {
    method: body ? 'POST' : 'GET',
    headers: {
      authorization: `Basic ${btoa(`${user}:${token}`)}`,
      ...(isXml && { 'content-type': 'application/xml' }),
    },
    body: isXml ? body : body && new URLSearchParams(body),
    redirect: 'manual',
  });
  const text = await answer.text();
  if (answer.status >= 400) throw new Error(`${path} gave ${answer.status}`);
  return text;
};

/** Makes a job, and returns a way to trigger it. Jenkins would merge waiting builds whose values are equal. */
export async function directTrigger(ask) {
  await ask(`/createItem?name=${DIRECT_JOB}`, SLEEPER);
  let serial = 0;
  return (seconds = 0) =>
    ask(`/job/${DIRECT_JOB}/buildWithParameters?delay=0sec`, { DURATION: (seconds + serial++ / 1e9).toFixed(9) });
}
