-- An older program would send an empty message for an event that has several deliveries.

-- The body of an event that has several deliveries, whose own body is then empty.
CREATE TABLE IF NOT EXISTS event_bodies (
  buildId BIGINT NOT NULL,
  sequence INT NOT NULL,
  body MEDIUMTEXT NOT NULL,
  createdAt DATETIME(3) NOT NULL,
  PRIMARY KEY (buildId, sequence),
  KEY ageing (createdAt)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The bytes of its body, wherever that is.
ALTER TABLE deliveries ADD size INT NOT NULL DEFAULT 0;

UPDATE deliveries SET size = LENGTH(body) WHERE status = 'pending' AND size = 0;

-- About how many bytes its parameters and other text take, so that a reader knows before it reads them.
-- A small build from before this migration keeps 0.
ALTER TABLE builds ADD size INT NOT NULL DEFAULT 0;

UPDATE builds SET size = LENGTH(CONCAT_WS('', parameters, secretParameters, defaults, metadata, requires, cause))
WHERE size = 0 AND LENGTH(CONCAT_WS('', parameters, secretParameters, defaults, metadata, requires, cause)) > 2048;
