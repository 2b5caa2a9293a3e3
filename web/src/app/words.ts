import { dictionary } from '../i18n/words';

export const useWords = dictionary({
  signIn: ['Sign in', '登录'],
  signOut: ['Sign out', '退出登录'],
  pitch: ['All your Jenkins controllers, as one.', '把所有 Jenkins 控制器当作一个来用。'],
  token: ['Token', '令牌'],
  tokenHint: [
    'Ask an admin for one. A new installation keeps its first in .jsched/admin-token, unless JSCHED_ADMIN_TOKEN sets it.',
    '请向管理员索取。新安装的首个令牌保存在 .jsched/admin-token 中，也可以通过 JSCHED_ADMIN_TOKEN 指定。',
  ],
  remember: ['Stay signed in on this browser', '在此浏览器中保持登录'],
  wrongToken: ['This token is unknown, expired or revoked.', '令牌无效、已过期或已被吊销。'],
  enrolmentToken: ['An enrolment token can only register controllers.', '注册令牌只能用于注册控制器。'],
  signedOut: ['You were signed out', '你已被退出登录'],
  menu: ['Menu', '菜单'],
  sections: ['Sections', '主导航'],
  skip: ['Skip to the content', '跳到正文'],
  allTenants: ['All tenants', '全部租户'],
  toDark: ['Use the dark theme', '切换到深色主题'],
  toLight: ['Use the light theme', '切换到浅色主题'],
  apiDocs: ['API reference', 'API 文档'],
  demo: ['Demo: the controllers and the history are simulated.', '演示环境：控制器和历史数据均为模拟。'],
  standby: [
    'The scheduler is on standby: it starts no build and sends nothing',
    '调度器处于待命状态：不启动构建，也不发送任何消息',
  ],
  'standby.watching': [
    'Its database was restored. It goes on by itself if no other installation still drives the controllers.',
    '数据库已从备份恢复。如果没有其他安装仍在驱动这些控制器，调度器将自动继续工作。',
  ],
  'standby.unsure': [
    'Its database was restored, and no controller can show whether another installation still drives it.',
    '数据库已从备份恢复，但无法从任何控制器得知是否仍有其他安装在驱动它。',
  ],
  'standby.copy': [
    'Another installation with the same data drives the controllers.',
    '另一个使用相同数据的安装正在驱动这些控制器。',
  ],
  'standby.moved': [
    'Its database is in another place than before. It goes on by itself once a controller shows that this is no copy.',
    '数据库的位置已改变。一旦有控制器表明它不是副本，调度器将自动继续工作。',
  ],
  takeOver: ['Take over', '接管'],
  takeOverTitle: ['Drive the controllers from this database?', '改由此数据库驱动控制器？'],
  takeOverHint: [
    'Do this only if the old installation is gone for good. This one then starts builds, fires timers and sends webhooks and alerts.',
    '仅在旧安装已永久停止时执行。此后，本安装将启动构建、触发定时任务，并发送 Webhook 和告警。',
  ],
  takeOverByForce: ['Even if the other installation has only just been seen at work', '即使刚刚还发现另一个安装在工作'],
  noPage: ['There is no page at this address.', '此地址没有对应的页面。'],
  toOverview: ['Go to the overview', '返回总览'],
});
