import { dictionary } from '../../i18n/words';

export const useWords = dictionary({
  inUse: ['Slots in use', '使用中的槽位'],
  free: ['{count} free', '空闲 {count} 个'],
  taking: ['Controllers in service', '可用的控制器'],
  allWell: ['All take builds', '全部正常接收构建'],
  hindered: ['{count} {count:takes|take} no builds', '{count} 个不接收构建'],
  finished: ['Builds in 24 hours', '24 小时内的构建'],
  succeeded: ['{share} succeeded', '成功率 {share}'],
  wait: ['Median wait in 24 hours', '24 小时等待中位数'],
  p95: ['95% started within {time}', '95% 在 {time} 内开始'],
  fleet: ['Fleet', '集群'],
  demoHint: [
    'Kill a controller, and watch its builds move to the others.',
    '试着强制终止一个控制器，观察它的构建迁移到其他控制器。',
  ],
  moreControllers: ['See all {count} controllers', '查看全部 {count} 个控制器'],
  moreAlerts: ['See all open alerts', '查看全部未恢复的告警'],
  latest: ['Latest builds', '最近的构建'],
  waiting: ['Waiting longest', '等待最久'],

  firstSteps: ['First steps', '开始使用'],
  firstStepsHint: [
    'Run these where the scheduler is installed. This page follows along.',
    '在调度器的安装目录中运行以下命令，本页会自动更新。',
  ],
  connect: ['Point the command line at this scheduler', '让命令行连接到本调度器'],
  register: ['Register a Jenkins', '注册一个 Jenkins'],
  registerHint: [
    'Its address and an API token are enough. Builds run on its built-in node, so give that some executors.',
    '只需地址和 API 令牌。构建在内置节点上运行，请为其配置执行器。',
  ],
  save: ['Save a job', '保存一个任务'],
  saveHint: [
    "Any job's config.xml will do: Jenkins serves it at /job/NAME/config.xml.",
    '任何任务的 config.xml 都可以，可从 Jenkins 的 /job/NAME/config.xml 获取。',
  ],
  run: ['Start a build', '发起一次构建'],
  runHint: ['Or open the job here, and use its form.', '也可以在这里打开任务，通过表单发起。'],
  askOperator: ['An operator does this.', '此步骤需由运维管理员完成。'],
  askAdmin: ['An admin of your tenant does this.', '此步骤需由租户管理员完成。'],
  askSubmitter: ['A submitter does this.', '此步骤需由提交者完成。'],
});
