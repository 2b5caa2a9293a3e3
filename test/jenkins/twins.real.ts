import './twins/build';
import './twins/files';
import './twins/history';
import { startTwins, twinsWithoutHook } from './twins/twin';

startTwins();
twinsWithoutHook();
