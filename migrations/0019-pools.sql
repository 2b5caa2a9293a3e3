CREATE TABLE IF NOT EXISTS pools (
  name VARCHAR(64) NOT NULL PRIMARY KEY,
  spec MEDIUMTEXT NOT NULL,
  revision CHAR(64) NOT NULL,
  learned MEDIUMTEXT NULL,
  closing BOOLEAN NOT NULL,
  strikes INT NOT NULL,
  failure TEXT NULL,
  failedAt DATETIME(3) NULL,
  outage TEXT NULL,
  createdAt DATETIME(3) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A row is committed before its pod is made, and a pod of ours without a row is deleted.
CREATE TABLE IF NOT EXISTS pods (
  name VARCHAR(64) NOT NULL PRIMARY KEY,
  pool VARCHAR(64) NOT NULL,
  controller VARCHAR(64) NOT NULL,
  revision CHAR(64) NOT NULL,
  uid VARCHAR(64) NULL,
  note TEXT NULL,
  refusal TEXT NULL,
  createdAt DATETIME(3) NOT NULL,
  readyAt DATETIME(3) NULL,
  UNIQUE KEY by_controller (controller),
  FOREIGN KEY (pool) REFERENCES pools (name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

ALTER TABLE tokens ADD COLUMN pod VARCHAR(64) NULL, ADD FOREIGN KEY (pod) REFERENCES pods (name) ON DELETE CASCADE;

ALTER TABLE controllers
  ADD COLUMN pool VARCHAR(64) NULL,
  ADD COLUMN pod VARCHAR(64) NULL,
  ADD COLUMN gone TEXT NULL,
  ADD FOREIGN KEY (pod) REFERENCES pods (name);
