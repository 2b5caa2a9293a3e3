-- An older program would run any tenant's builds on any controller, and admit any number of controllers.

-- Null is for the tenants that exist already: they go on sharing, and an operator has yet to confirm that.
ALTER TABLE tenants ADD shared BOOLEAN NULL;

ALTER TABLE tenants ALTER shared SET DEFAULT FALSE;

UPDATE tenants SET shared = TRUE WHERE name = 'default';
