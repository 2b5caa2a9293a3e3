import { Problem } from '../../gateway/http/problem';
import type { JenkinsError } from '../../jenkins/jenkins-error';

/** The answer to a request that needs a controller which gave no usable answer. */
export const controllerUnavailable = (name: string, { message }: JenkinsError): Problem =>
  new Problem(503, 'controller_away', `The controller "${name}" can't be asked now (${message}).`).retryAfter(5);
