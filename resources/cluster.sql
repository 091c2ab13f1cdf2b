-- Clocks, traffic, groups and logs. These can be added to a workspace of any format, and any can lack them.
-- A source is a recorded node or a log: the logs' ids go on from the nodes'.

CREATE TABLE IF NOT EXISTS logs (
  id              INTEGER PRIMARY KEY,
  name            TEXT    NOT NULL,
  clock           TEXT    NOT NULL,
  origin_ns       INTEGER NOT NULL,
  clock_offset_ns INTEGER NOT NULL,
  duration_ns     INTEGER,
  schedulers      INTEGER,
  contents        INTEGER NOT NULL,
  interval_ns     INTEGER NOT NULL
);

-- How each source's clock_offset_ns is known. The estimate stays when a user gives another offset.
CREATE TABLE IF NOT EXISTS clocks (
  source      INTEGER PRIMARY KEY,
  fit         TEXT    NOT NULL,
  estimate_ns INTEGER NOT NULL,
  error_ns    INTEGER,
  is_given    INTEGER NOT NULL
);

-- What the recorder learnt of a node, or its crash dump says. Cores are for each processor, and threads for each core.
CREATE TABLE IF NOT EXISTS vms (
  node        INTEGER PRIMARY KEY,
  otp_release TEXT NOT NULL,
  recorder    TEXT NOT NULL,
  processors  INTEGER,
  cores       INTEGER,
  threads     INTEGER,
  host        TEXT,
  program     TEXT,
  slogan      TEXT
);

-- Nodes that were named but not recorded. A site is either kind: these ids go on from the recorded nodes'.
CREATE TABLE IF NOT EXISTS other_nodes (
  id   INTEGER PRIMARY KEY,
  name TEXT NOT NULL
);

-- Over the whole recording, with a row for each source.
CREATE TABLE IF NOT EXISTS traffic (
  from_site INTEGER NOT NULL,
  to_site   INTEGER NOT NULL,
  count     INTEGER NOT NULL,
  bytes     INTEGER NOT NULL
);

-- A change with no time holds from the start. One with no site founds or ends the group.
CREATE TABLE IF NOT EXISTS group_changes (
  source  INTEGER NOT NULL,
  time_ns INTEGER,
  name    TEXT    NOT NULL,
  site    INTEGER,
  joins   INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS series (
  id        INTEGER PRIMARY KEY,
  source    INTEGER NOT NULL,
  name      TEXT    NOT NULL,
  unit      TEXT    NOT NULL,
  metric    TEXT, -- an id of core/model/metric.c
  subject   TEXT
);

-- The busiest and the largest processes of a node at each look. Reductions are for each second.
CREATE TABLE IF NOT EXISTS top (
  source     INTEGER NOT NULL,
  time_ns    INTEGER NOT NULL,
  pid        TEXT    NOT NULL,
  name       TEXT    NOT NULL,
  reductions INTEGER,
  memory     INTEGER,
  mailbox    INTEGER NOT NULL,
  function   TEXT    NOT NULL
);
CREATE INDEX IF NOT EXISTS top_by_time ON top (source, time_ns);
