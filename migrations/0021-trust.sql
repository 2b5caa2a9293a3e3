-- An older program would run any tenant's builds on any controller, and admit any number of controllers.

-- Null is for the tenants that exist already: they go on sharing, and an operator has yet to confirm that.
ALTER TABLE tenants ADD shared BOOLEAN NULL;

ALTER TABLE tenants ALTER shared SET DEFAULT FALSE;

UPDATE tenants SET shared = TRUE WHERE name = 'default';

-- How many controllers an enrolment token admits. Builds may have read those that exist, so they admit no more.
ALTER TABLE tokens ADD controllers INT NULL;

UPDATE tokens SET controllers = IF(pod IS NULL, 0, 1) WHERE role = 'enrolment' AND controllers IS NULL;

-- The controllers that have held a token, by the hash of their hook's key or, without a hook, of their address.
CREATE TABLE IF NOT EXISTS admissions (
  tokenId INT NOT NULL,
  holder CHAR(64) NOT NULL,
  PRIMARY KEY (tokenId, holder),
  KEY by_holder (holder),
  FOREIGN KEY (tokenId) REFERENCES tokens (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A pod that has joined has used its admission, whatever its key.
INSERT IGNORE INTO admissions SELECT t.id, t.hash FROM tokens t JOIN controllers c ON c.pod = t.pod;

-- The address that its hook reports, while that is not the registered one.
ALTER TABLE controllers ADD proposedUrl VARCHAR(2048) NULL;

-- The namespaces that may still hold our pods. era is that of aa_seal, so a copy of the database has none of them.
CREATE TABLE IF NOT EXISTS pod_namespaces (
  era BIGINT NOT NULL,
  name VARCHAR(64) NOT NULL,
  PRIMARY KEY (era, name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What an operator did to the fleet or to another tenant leaves the trail of the tenant that the operator was acting in.
UPDATE audit_entries SET tenant = 'default'
WHERE tenant <> 'default' AND (
  SUBSTRING_INDEX(action, '.', 1) IN ('alert', 'controller', 'demo', 'fleet', 'hook', 'keys', 'operation', 'plugin', 'pool', 'queue', 'scheduling')
  OR (action LIKE 'tenant.%' AND LOWER(TRIM(target)) <> tenant)
);

-- So does the trail of a tenant that was removed, as the next tenant of its name would read it.
UPDATE audit_entries SET details = JSON_SET(details, '$.removedTenant', tenant), tenant = 'default'
WHERE tenant <> 'default'
  AND NOT EXISTS (SELECT 1 FROM tenants t WHERE t.name = audit_entries.tenant AND t.createdAt <= audit_entries.at);
