-- Safe for older programs.

-- Gives early job versions the fields that their policy and facts lack.
-- The text is extended, as MySQL's JSON functions would reorder the keys that it has, and answers show them in that order.
-- REPLACE(..., 'ud', 'u0') is only for reading keys: it defuses half a surrogate pair, such as \ud800, which is no valid JSON to a server.
UPDATE job_versions v
JOIN (SELECT DISTINCT id, CAST(JSON_KEYS(REPLACE(policy, 'ud', 'u0')) AS CHAR) AS fields FROM job_versions) k ON k.id = v.id
SET v.policy = CONCAT(
  LEFT(v.policy, CHAR_LENGTH(v.policy) - 1),
  IF(JSON_CONTAINS(k.fields, '"uses"'), '', ',"uses":{"credentials":[],"installations":[],"ignore":[]}'),
  IF(JSON_CONTAINS(k.fields, '"copyArtifacts"'), '', ',"copyArtifacts":true'),
  IF(JSON_CONTAINS(k.fields, '"affinity"'), '', ',"affinity":null'),
  IF(JSON_CONTAINS(k.fields, '"affinityWait"'), '', ',"affinityWait":null'),
  IF(JSON_CONTAINS(k.fields, '"warmUp"'), '', ',"warmUp":null'),
  IF(JSON_CONTAINS(k.fields, '"longAfter"'), '', ',"longAfter":null'),
  IF(JSON_CONTAINS(k.fields, '"priority"'), '', ',"priority":null'),
  IF(JSON_CONTAINS(k.fields, '"ageing"'), '', ',"ageing":null'),
  IF(JSON_CONTAINS(k.fields, '"concurrency"'), '', ',"concurrency":null'),
  '}')
WHERE NOT JSON_CONTAINS(k.fields, '["uses","copyArtifacts","affinity","affinityWait","warmUp","longAfter","priority","ageing","concurrency"]');

UPDATE job_versions SET facts = CONCAT(LEFT(facts, CHAR_LENGTH(facts) - 1), ',"uses":{"credentials":[],"installations":[]}}')
WHERE NOT JSON_CONTAINS_PATH(REPLACE(facts, 'ud', 'u0'), 'one', '$.uses');

-- The facts "triggers" and "sources" are read from the encrypted config.xml, which SQL can't do. An instance adds them as it starts.
ALTER TABLE job_versions
  ADD factsIncomplete BOOLEAN NOT NULL DEFAULT FALSE,
  ADD KEY incomplete (factsIncomplete);

UPDATE job_versions SET factsIncomplete = TRUE WHERE NOT JSON_CONTAINS_PATH(REPLACE(facts, 'ud', 'u0'), 'one', '$.triggers');
