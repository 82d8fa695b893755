-- +goose Up
-- The service that a crash came from. Earlier releases had it only as a label.
ALTER TABLE crashes ADD COLUMN component TEXT NOT NULL DEFAULT '';
ALTER TABLE dropped_crashes ADD COLUMN component TEXT NOT NULL DEFAULT '';
ALTER TABLE dropped_crashes ADD COLUMN commit_id TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN component TEXT NOT NULL DEFAULT '';
UPDATE crashes SET component = COALESCE(substring(labels FROM '(?n)^service=(.*)$'), '')
WHERE strpos(chr(10) || labels, chr(10) || 'service=') > 0;
UPDATE dropped_crashes SET component = COALESCE(substring(tallied FROM '(?n)^service=(.*)$'), '')
WHERE strpos(chr(10) || tallied, chr(10) || 'service=') > 0;

-- A cluster counts its trusted crashes from the default branch by build, in a facet for each component.
CREATE TEMPORARY TABLE crashed_builds AS
SELECT cluster_id, project_id, component, name, min(at) AS first_seen, CAST(sum(count) AS BIGINT) AS count FROM (
    SELECT c.cluster_id, r.project_id, c.component, CASE WHEN c.version <> '' THEN c.version ELSE r.commit_id END AS name, c.created_at AS at, 1 AS count
    FROM crashes c JOIN reports r ON r.id = c.report_id WHERE r.trusted AND c.side_branch = '' AND c.cluster_id IS NOT NULL
    UNION ALL SELECT d.cluster_id, k.project_id, d.component, d.version, d.created_at, d.count
    FROM dropped_crashes d JOIN clusters k ON k.id = d.cluster_id WHERE d.trusted AND d.side_branch = '') AS counted
WHERE name <> '' GROUP BY 1, 2, 3, 4;
INSERT INTO cluster_facets (cluster_id, facet, value, project_id, count, trusted_count)
SELECT cluster_id, 'build:' || component, name, project_id, count, count FROM crashed_builds;

-- Two services may each have a build of one name.
CREATE TEMPORARY TABLE earlier_builds AS SELECT * FROM builds;
DROP TABLE builds;
CREATE TABLE builds (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       TEXT COLLATE "C" NOT NULL,
    component  TEXT COLLATE "C" NOT NULL,
    first_seen BIGINT NOT NULL,
    PRIMARY KEY (project_id, name, component)
);
CREATE INDEX builds_by_first_seen ON builds (project_id, first_seen);
INSERT INTO builds SELECT project_id, name, component, min(first_seen) FROM crashed_builds GROUP BY 1, 2, 3;
-- The counts that retention left did not keep a commit, so only this row still says when it was seen.
INSERT INTO builds SELECT project_id, name, '', first_seen FROM earlier_builds e
WHERE NOT EXISTS (SELECT 1 FROM builds b WHERE b.project_id = e.project_id AND b.name = e.name AND b.first_seen <= e.first_seen)
    AND EXISTS (SELECT 1 FROM dropped_crashes d JOIN clusters k ON k.id = d.cluster_id WHERE k.project_id = e.project_id AND d.version = '')
ON CONFLICT (project_id, name, component) DO UPDATE SET first_seen = excluded.first_seen;
DROP TABLE earlier_builds;
DROP TABLE crashed_builds;

CREATE INDEX clusters_fixed ON clusters (project_id) WHERE status = 'resolved' AND fixed_in <> 'null';

ALTER TABLE dropped_crashes ADD COLUMN masked BOOLEAN NOT NULL DEFAULT FALSE; -- retention has taken the values out of its labels

-- A project with no row, or with one that nobody chose, reads its source if the server can.
ALTER TABLE sources ADD COLUMN chosen BOOLEAN NOT NULL DEFAULT TRUE;

ALTER TABLE crashes ADD COLUMN hang TEXT NOT NULL DEFAULT ''; -- a dump's explanation, as JSON

-- Signatures have changed, and so has the order of versions.
INSERT INTO conversions SELECT name FROM (SELECT 'index names' AS name UNION ALL SELECT 'sign again') AS asked
WHERE EXISTS (SELECT 1 FROM projects) ON CONFLICT DO NOTHING;

-- What the repository's history last said of a cluster. The three states tell when to ask again.
CREATE TABLE cluster_histories (
    cluster_id    BIGINT PRIMARY KEY REFERENCES clusters ON DELETE CASCADE,
    source_state  TEXT NOT NULL,
    crashes_state TEXT NOT NULL,
    crash_count   BIGINT NOT NULL,
    searched_at   BIGINT NOT NULL,
    fix_commit    TEXT NOT NULL,
    fix_release   TEXT NOT NULL,
    history       TEXT NOT NULL
);
