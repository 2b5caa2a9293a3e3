const controller = (executors, labels, tools) => ({ executors, capabilities: { labels, tools } });

export const CONTROLLERS = [
  controller(8, ['docker'], { jdk: '17' }),
  controller(6, ['docker'], { jdk: '1.8' }),
  controller(4, ['docker'], { jdk: '17', go: '1.20.3' }),
  controller(4, [], { jdk: '17' }),
  controller(4, [], { jdk: '1.8', go: '1.20.3' }),
  controller(2, [], { jdk: '17', go: '1.20.3' }),
  controller(2, [], { jdk: '1.8' }),
  controller(2, [], { jdk: '17' }),
];

/** How common each requirement is among jobs, and, worked out by hand, the controllers that meet it. */
export const NEEDS = [
  [4, { requires: {}, fits: [0, 1, 2, 3, 4, 5, 6, 7] }],
  [3, { requires: { labels: 'docker' }, fits: [0, 1, 2] }],
  [1, { requires: { tools: { jdk: '8' } }, fits: [1, 4, 6] }],
  [1, { requires: { labels: '!docker', tools: { jdk: '>=11' } }, fits: [3, 5, 7] }],
  [1, { requires: { tools: { go: '1.20' } }, fits: [2, 4, 5] }],
];
