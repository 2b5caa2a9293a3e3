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
  noPage: ['There is no page at this address.', '此地址没有对应的页面。'],
  toOverview: ['Go to the overview', '返回总览'],
});
