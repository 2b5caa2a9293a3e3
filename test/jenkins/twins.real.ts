import './twins/build';
import './twins/files';
import './twins/history';
import { startTwins } from './twins/twin';

startTwins();
