import { dictionary } from '../../i18n/words';

export const useWords = dictionary({
  lead: ['Who holds each lock of {tenant}, and who waits for it.', '租户 {tenant} 的每把锁由谁持有、谁在等待。'],
  lock: ['Lock', '锁'],
  holder: ['Holder', '持有者'],
  heldFor: ['Held for', '已持有'],
  waiting: ['Waiting', '等待者'],
  more: ['and {count} more', '另有 {count} 个'],
  free: ['Free', '空闲'],
  held: ['Held', '已占用'],
  stuck: ["Holder's fate unknown", '持有者状态未知'],
  reserved: ['Reserved by {who}', '已由 {who} 保留'],
  empty: ['No lock is defined, held or waited for', '没有已定义、被持有或被等待的锁'],
  emptyHint: [
    'A build can lock any name. To lock by label, define resources with "jsched resources save".',
    '构建可以锁定任意名称。如需按标签加锁，请用 "jsched resources save" 定义资源。',
  ],
  take: ['Free it', '释放'],
  takeTitle: ['Take {name} from {build}?', '从 {build} 收回 {name}？'],
  takeHint: [
    'The next build gets the lock at once. If the holder still runs, its lock step fails or its build is stopped, and until then both may use the resource.',
    '下一个构建会立即获得这把锁。如果持有者仍在运行，其 lock 步骤将失败，或整个构建将被停止；在此之前，两者可能同时使用该资源。',
  ],
  runningHint: [
    'It is running. If you cancel it instead, the lock is freed only once it has ended.',
    '它正在运行。如果改为取消该构建，锁会在它结束之后才释放。',
  ],
  taken: ['{name} is taken from {build}', '已从 {build} 收回 {name}'],
  takenHint: [
    'If that build still runs on {controller}, it may use the resource beside the next holder until it has been stopped.',
    '如果该构建仍在 {controller} 上运行，在被停止之前，它可能与下一个持有者同时使用该资源。',
  ],
  stuckHint: [
    'Make sure first that it has ended on {controller}: the scheduler cannot stop it there.',
    '请先确认它已在 {controller} 上结束：调度器目前无法在那里停止它。',
  ],
});
