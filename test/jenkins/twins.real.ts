import './twins/build';
import './twins/copies';
import './twins/files';
import './twins/freestyle';
import './twins/history';
import './twins/history-on-fleet';
import './twins/locks';
import './twins/order';
import { startTwins, twinsWithoutHook } from './twins/twin';

startTwins();
twinsWithoutHook();
