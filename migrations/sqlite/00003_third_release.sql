-- +goose Up
-- The service that a crash came from. Earlier releases had it only as a label.
ALTER TABLE crashes ADD COLUMN component TEXT NOT NULL DEFAULT '';
ALTER TABLE dropped_crashes ADD COLUMN component TEXT NOT NULL DEFAULT '';
ALTER TABLE dropped_crashes ADD COLUMN commit_id TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN component TEXT NOT NULL DEFAULT '';
UPDATE crashes SET component = substr(substr(labels, instr(char(10) || labels, char(10) || 'service=') + 8), 1,
    instr(substr(labels, instr(char(10) || labels, char(10) || 'service=') + 8), char(10)) - 1)
WHERE instr(char(10) || labels, char(10) || 'service=') > 0;
UPDATE dropped_crashes SET component = substr(substr(tallied, instr(char(10) || tallied, char(10) || 'service=') + 8), 1,
    instr(substr(tallied, instr(char(10) || tallied, char(10) || 'service=') + 8), char(10)) - 1)
WHERE instr(char(10) || tallied, char(10) || 'service=') > 0;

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
    name       TEXT NOT NULL,
    component  TEXT NOT NULL,
    first_seen BIGINT NOT NULL,
    PRIMARY KEY (project_id, name, component)
) WITHOUT ROWID;
CREATE INDEX builds_by_first_seen ON builds (project_id, first_seen);
INSERT INTO builds SELECT project_id, name, component, min(first_seen) FROM crashed_builds GROUP BY 1, 2, 3;
-- The counts that retention left did not keep a commit, so only this row still says when it was seen.
INSERT INTO builds SELECT project_id, name, '', first_seen FROM earlier_builds e
WHERE NOT EXISTS (SELECT 1 FROM builds b WHERE b.project_id = e.project_id AND b.name = e.name AND b.first_seen <= e.first_seen)
    AND EXISTS (SELECT 1 FROM dropped_crashes d JOIN clusters k ON k.id = d.cluster_id WHERE k.project_id = e.project_id AND d.version = '')
ON CONFLICT (project_id, name, component) DO UPDATE SET first_seen = excluded.first_seen;
DROP TABLE earlier_builds;
DROP TABLE crashed_builds;

-- The inbox reads only the first of each project's that are someone's.
DROP INDEX clusters_by_assignee;
CREATE INDEX clusters_by_assignee ON clusters (project_id, lower(assignee), last_seen, id) WHERE assignee <> '';

CREATE INDEX clusters_fixed ON clusters (project_id) WHERE status = 'resolved' AND fixed_in <> 'null';

ALTER TABLE dropped_crashes ADD COLUMN masked BOOLEAN NOT NULL DEFAULT FALSE; -- retention has taken the values out of its labels

-- A project with no row, or with one that nobody chose, reads its source if the server can.
ALTER TABLE sources ADD COLUMN chosen BOOLEAN NOT NULL DEFAULT TRUE;

ALTER TABLE signatures ADD COLUMN other_frames TEXT NOT NULL DEFAULT 'null';
ALTER TABLE crashes ADD COLUMN log_file TEXT NOT NULL DEFAULT ''; -- the uploaded file that it was found in
ALTER TABLE crashes ADD COLUMN hang TEXT NOT NULL DEFAULT ''; -- a dump's explanation, as JSON

-- Where a project's alerts go. Its one webhook becomes the first.
CREATE TABLE destinations (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id    BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    kind          TEXT NOT NULL,
    url           TEXT NOT NULL,
    secret        TEXT NOT NULL,
    events        TEXT NOT NULL,
    branches      TEXT NOT NULL,
    labels        TEXT NOT NULL,
    components    TEXT NOT NULL DEFAULT 'null',
    owners        TEXT NOT NULL DEFAULT 'null',
    last_event_id BIGINT NOT NULL, -- the news up to here has been delivered
    last_error    TEXT NOT NULL DEFAULT '',
    refused       BOOLEAN NOT NULL DEFAULT FALSE, -- last_error is final
    deliveries    TEXT NOT NULL DEFAULT 'null'
);
CREATE INDEX destinations_by_project ON destinations (project_id, id);
INSERT INTO destinations (project_id, kind, url, secret, events, branches, labels, last_event_id, last_error, refused)
SELECT project_id, 'webhook', url, secret, events, branches, labels, last_event_id, last_error, refused FROM alerts ORDER BY project_id;
DROP TABLE alerts;
ALTER TABLE events ADD COLUMN audience TEXT NOT NULL DEFAULT ''; -- the labels of the destinations that it is for, if not all

-- People who have signed in with OpenID Connect.
CREATE TABLE people (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    name    TEXT NOT NULL UNIQUE,
    UNIQUE (issuer, subject)
);
-- What the provider last said of a person. It is not exported.
CREATE TABLE person_checks (
    person_id   BIGINT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    email       TEXT NOT NULL,
    group_names TEXT NOT NULL,
    sealed      BLOB,
    checked_at  BIGINT NOT NULL,
    asked_at    BIGINT NOT NULL
);
CREATE TABLE person_tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    person_id  BIGINT NOT NULL REFERENCES people ON DELETE CASCADE,
    name       TEXT NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);
CREATE TABLE members (
    project_id BIGINT NOT NULL REFERENCES projects ON DELETE CASCADE,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    issuer     TEXT NOT NULL,
    role       TEXT NOT NULL,
    PRIMARY KEY (project_id, kind, name)
);
CREATE INDEX members_by_name ON members (name);
ALTER TABLE sessions ADD COLUMN person_id BIGINT NOT NULL DEFAULT 0;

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
CREATE INDEX cluster_histories_fixed ON cluster_histories (cluster_id) WHERE fix_commit <> '';

-- The mark that the project's latest transaction left, or 0. It is not exported.
ALTER TABLE projects ADD COLUMN mark BIGINT NOT NULL DEFAULT 0;
