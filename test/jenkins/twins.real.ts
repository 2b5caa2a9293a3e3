import './twins/build';
import { startTwins } from './twins/twin';

startTwins();
