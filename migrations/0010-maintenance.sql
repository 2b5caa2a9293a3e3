-- capabilities is what placement goes by: reported, with stated laid over it. drained is set while any of drain,
-- maintenance and a missing approval holds the controller back.
ALTER TABLE controllers
  ADD stated MEDIUMTEXT NULL,
  ADD reported MEDIUMTEXT NULL,
  ADD enrolled BOOLEAN NOT NULL DEFAULT FALSE,
  ADD hookKey CHAR(64) CHARACTER SET ascii NULL,
  ADD approved BOOLEAN NOT NULL DEFAULT TRUE,
  ADD drain TEXT NULL,
  ADD maintenance TEXT NULL,
  ADD disk TEXT NULL,
  ADD inventory MEDIUMTEXT NULL;

UPDATE controllers SET stated = capabilities WHERE stated IS NULL;

UPDATE controllers SET drain = '{"by":null,"reason":null,"deadline":null}' WHERE drained AND drain IS NULL;

ALTER TABLE attempts
  ADD moving BOOLEAN NOT NULL DEFAULT FALSE,
  ADD cutShort BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE IF NOT EXISTS fleet_settings (
  singleton TINYINT NOT NULL PRIMARY KEY,
  settings TEXT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO fleet_settings VALUES (1, '{}');

-- With a stopReason it begins no further step.
CREATE TABLE IF NOT EXISTS operations (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind VARCHAR(16) NOT NULL,
  task MEDIUMTEXT NOT NULL,
  status VARCHAR(16) NOT NULL,
  stopReason TEXT NULL,
  createdBy VARCHAR(600) NOT NULL,
  createdAt DATETIME(3) NOT NULL,
  finishedAt DATETIME(3) NULL,
  KEY by_status (status, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- An operation's part on one controller. It outlives the controller.
CREATE TABLE IF NOT EXISTS operation_steps (
  id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  operationId INT NOT NULL,
  controllerId INT NOT NULL,
  controller VARCHAR(255) NOT NULL,
  phase VARCHAR(16) NOT NULL,
  note TEXT NULL,
  progress MEDIUMTEXT NOT NULL,
  since DATETIME(3) NOT NULL,
  KEY by_controller (controllerId, phase),
  FOREIGN KEY (operationId) REFERENCES operations (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A file's row is written after its chunks.
CREATE TABLE IF NOT EXISTS plugin_files (
  sha256 CHAR(64) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  name VARCHAR(255) NOT NULL,
  version VARCHAR(255) NOT NULL,
  requiredCore VARCHAR(255) NULL,
  size INT NOT NULL,
  uploadedBy VARCHAR(600) NOT NULL,
  uploadedAt DATETIME(3) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS plugin_file_chunks (
  sha256 CHAR(64) CHARACTER SET ascii NOT NULL,
  start INT NOT NULL,
  bytes MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sha256, start)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
