import { dictionary } from '../../i18n/words';

export const useWords = dictionary({
  lead: ['What waits, why, and when it should start.', '哪些构建在等待、为什么等待、预计何时开始。'],
  waiting: ['Waiting builds', '等待中的构建'],
  places: ['{hot} hot · {spilled} spilled', '热区 {hot} · 溢出 {spilled}'],
  hot: ['Hot', '热区'],
  hotHint: ['In Redis, ready to be placed', '位于 Redis，可随时调度'],
  spilled: ['Spilled', '溢出'],
  spilledHint: ['In the database, moving up in order', '位于数据库，按顺序进入热区'],
  lanes: ['Lanes', '通道'],
  lanesHint: ['Builds that need the same wait in one lane', '要求相同的构建在同一通道中排队'],
  head: ['First in its lane', '通道首个构建'],
  behind: ['+ {count} behind it', '其后还有 {count} 个'],
  why: ['Why it waits', '等待原因'],
  waited: ['Waited', '已等待'],
  expected: ['Expected start', '预计开始'],
  empty: ['Nothing is waiting', '没有等待中的构建'],
  emptyHint: ['A build waits here while no controller can take it.', '暂时没有控制器可以接收的构建会在这里排队。'],
  listWaiting: ['List every waiting build', '列出全部等待中的构建'],

  pauseFleet: ['Pause all', '全部暂停'],
  pauseFleetTitle: ['Start no more builds?', '暂停启动所有构建？'],
  pauseTitle: ['Pause {name}?', '暂停 {name}？'],
  pauseHint: [
    'Builds are still accepted, and wait. Those that are running go on.',
    '新的构建仍会被接收并排队，正在运行的构建不受影响。',
  ],
  fleetPaused: ['All builds are paused', '所有构建已暂停调度'],
  tenantPaused: ['The tenant {name} is paused', '租户 {name} 已暂停调度'],
  jobPaused: ['The job {name} is paused', '任务 {name} 已暂停调度'],
  pausedBy: ['By {who}, {when}', '由 {who} 于 {when} 暂停'],
});
