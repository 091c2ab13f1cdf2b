-- A Beamline workspace. docs/reference/workspace.md describes it for users.
-- Times are nanoseconds from their node's origin_ns. NULL means that a figure was not recorded.

CREATE TABLE recording (
  title     TEXT    NOT NULL,
  records   INTEGER NOT NULL,
  processes INTEGER NOT NULL,
  ports     INTEGER NOT NULL
);

CREATE TABLE nodes (
  id              INTEGER PRIMARY KEY,
  name            TEXT    NOT NULL,
  clock           TEXT    NOT NULL,
  origin_ns       INTEGER NOT NULL,
  clock_offset_ns INTEGER NOT NULL,
  duration_ns     INTEGER,
  schedulers      INTEGER,
  contents        INTEGER NOT NULL,
  paired_messages   INTEGER NOT NULL,
  unpaired_sends    INTEGER NOT NULL,
  unpaired_receives INTEGER NOT NULL
);

CREATE TABLE warnings (
  code    TEXT    NOT NULL,
  count   INTEGER NOT NULL,
  message TEXT    NOT NULL
);

-- Processes and ports share one range of ids, and are read by position with the same code.
CREATE TABLE processes (
  id                INTEGER PRIMARY KEY,
  node              INTEGER NOT NULL REFERENCES nodes,
  pid               TEXT    NOT NULL,
  name              TEXT,
  label             TEXT,
  entry             TEXT,
  behaviour         TEXT,
  parent            INTEGER REFERENCES processes,
  parent_pid        TEXT,
  parent_node       TEXT,
  exit_reason       TEXT,
  start_ns          INTEGER,
  end_ns            INTEGER,
  runnable_inferred INTEGER NOT NULL,
  running_ns        INTEGER,
  runnable_ns       INTEGER,
  active_ns         INTEGER,
  waiting_ns        INTEGER,
  gc_ns             INTEGER,
  migrations        INTEGER,
  sent              INTEGER,
  sent_bytes        INTEGER,
  received          INTEGER,
  received_bytes    INTEGER
);

CREATE TABLE ports (
  id                INTEGER PRIMARY KEY,
  node              INTEGER NOT NULL REFERENCES nodes,
  port              TEXT    NOT NULL,
  name              TEXT,
  label             TEXT,
  driver            TEXT,
  behaviour         TEXT,
  owner             INTEGER REFERENCES processes,
  owner_pid         TEXT,
  owner_node        TEXT,
  exit_reason       TEXT,
  start_ns          INTEGER,
  end_ns            INTEGER,
  runnable_inferred INTEGER NOT NULL,
  running_ns        INTEGER,
  runnable_ns       INTEGER,
  active_ns         INTEGER,
  waiting_ns        INTEGER,
  gc_ns             INTEGER,
  migrations        INTEGER,
  sent              INTEGER,
  sent_bytes        INTEGER,
  received          INTEGER,
  received_bytes    INTEGER
);

CREATE TABLE functions (
  id       INTEGER PRIMARY KEY,
  module   TEXT    NOT NULL,
  function TEXT    NOT NULL,
  arity    INTEGER NOT NULL,
  name     TEXT    NOT NULL,
  kind     TEXT    NOT NULL
);

CREATE TABLE labels (
  id   INTEGER PRIMARY KEY,
  text TEXT NOT NULL
);

-- The lanes of the first frame, so that opening does not read every process.
CREATE TABLE busiest (
  rank    INTEGER PRIMARY KEY,
  process INTEGER NOT NULL REFERENCES processes
);

-- The directory of event chunks. Level 0 holds rows; each higher level summarises the one below.
CREATE TABLE chunks (
  stream        INTEGER NOT NULL,
  owner         INTEGER NOT NULL,
  level         INTEGER NOT NULL,
  end_ns        INTEGER NOT NULL,
  sequence      INTEGER NOT NULL,
  length_ns     INTEGER NOT NULL,
  node          INTEGER NOT NULL,
  resolution_ns INTEGER NOT NULL,
  pack          INTEGER NOT NULL,
  start         INTEGER NOT NULL,
  size          INTEGER NOT NULL,
  totals        BLOB    NOT NULL,
  PRIMARY KEY (stream, owner, level, end_ns, sequence)
) WITHOUT ROWID;

-- One zstd frame each: a large chunk, or many small ones.
CREATE TABLE packs (
  id   INTEGER PRIMARY KEY,
  data BLOB NOT NULL
);

-- Processes and ports that were linked at some time. `one` is the smaller id.
CREATE TABLE links (
  one   INTEGER NOT NULL,
  other INTEGER NOT NULL,
  PRIMARY KEY (one, other)
) WITHOUT ROWID;

-- Sequence charts that the program recorded itself, numbered from 1.
CREATE TABLE charts (
  id    INTEGER PRIMARY KEY,
  node  INTEGER NOT NULL REFERENCES nodes,
  title TEXT    NOT NULL
);

-- The call tree. A stack is the id of its innermost frame, and an outermost frame has no parent.
CREATE TABLE stacks (
  id        INTEGER PRIMARY KEY,
  parent    INTEGER REFERENCES stacks,
  function  INTEGER NOT NULL REFERENCES functions,
  recursion INTEGER NOT NULL
);

-- What the stacks were weighed by. A trace's calls are profile 0.
CREATE TABLE profiles (
  id        INTEGER PRIMARY KEY,
  name      TEXT    NOT NULL,
  shape     TEXT    NOT NULL,
  unit      TEXT    NOT NULL,
  decimals  INTEGER NOT NULL,
  has_calls INTEGER NOT NULL,
  is_timed  INTEGER NOT NULL,
  samples   REAL
);
