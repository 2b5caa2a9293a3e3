-- An older leader would copy artifacts without a lease, beside the workers of newer instances.

-- A worker's claim on one item of a kind of task. token is that claim's own, and renewedAt shows that the worker is alive.
-- A group may have only so many items under way, and each of them takes one of its slots.
CREATE TABLE IF NOT EXISTS task_leases (
  queue VARCHAR(64) CHARACTER SET ascii NOT NULL,
  itemId BIGINT NOT NULL,
  groupId BIGINT NOT NULL,
  slot INT NOT NULL,
  token CHAR(36) CHARACTER SET ascii NOT NULL,
  renewedAt DATETIME(3) NOT NULL,
  PRIMARY KEY (queue, itemId),
  UNIQUE KEY by_slot (queue, groupId, slot)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
