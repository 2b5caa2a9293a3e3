import './twins/build';
import './twins/history';
import { startTwins } from './twins/twin';

startTwins();
