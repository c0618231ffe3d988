"""The store's format, as the migrations that lead to it. A store's format version is how many of them it has had.

Times are ISO 8601 text in UTC. `seq` orders rows and links them within a store; `id` is what people see.
"""

FIRST_FORMAT = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- A session's title is read from its first message, so that forgetting has no copy to chase.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    started TEXT NOT NULL,
    worktree TEXT,
    source TEXT,  -- the format that it was imported from
    ref TEXT,  -- its id there
    exposed INTEGER NOT NULL DEFAULT 0,  -- it has seen text that the user did not write
    trimmed_through INTEGER NOT NULL DEFAULT 0,  -- tool output up to this seq is left out of requests
    slept_through INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source, ref)
);

-- Every message and memory. The text comes last, so that reading the rest never walks through a long one.
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    time TEXT NOT NULL,  -- when it was said; for a fact, since when it holds
    recorded TEXT NOT NULL,
    session TEXT REFERENCES sessions,
    role TEXT,
    speaker TEXT,
    tool TEXT,
    ref TEXT,
    import_key TEXT UNIQUE,
    fingerprint TEXT,  -- the same for a fact that is said again
    valid_to TEXT,
    replaced_by TEXT,
    uses INTEGER NOT NULL DEFAULT 0,
    last_used TEXT,
    searchable INTEGER NOT NULL DEFAULT 1,
    erased INTEGER NOT NULL DEFAULT 0,  -- an emptied message, kept so that its session can be resumed
    text TEXT NOT NULL
);
CREATE INDEX entries_by_session ON entries (session, seq) WHERE session IS NOT NULL;
CREATE INDEX entries_by_kind ON entries (kind, time);
CREATE INDEX entries_by_ref ON entries (kind, ref) WHERE ref IS NOT NULL;
CREATE INDEX entries_by_fingerprint ON entries (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX entries_by_replacement ON entries (replaced_by) WHERE replaced_by IS NOT NULL;

-- What a message of mem's own sessions needs beyond its entry to go back into a request.
CREATE TABLE journal (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    call_id TEXT,
    failed INTEGER NOT NULL DEFAULT 0,
    covers INTEGER,  -- of a recap: the last seq that it stands in for
    repo_core INTEGER,  -- of a reply: the core revisions that were in its request
    global_core INTEGER,
    private TEXT  -- of a reply: what its provider wants back unchanged, such as thinking blocks
);

-- The memories that were set beside a message: a reference, never a copy. They may be another store's.
CREATE TABLE shown (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    position INTEGER NOT NULL,
    memory TEXT NOT NULL,
    spans TEXT NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (entry, position)
) WITHOUT ROWID;
CREATE INDEX shown_by_memory ON shown (memory);

-- What a fact or a summary was drawn from. A global fact's source is in a repository's store.
CREATE TABLE sources (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    source TEXT NOT NULL,
    quote TEXT NOT NULL DEFAULT '',  -- the source's own sentences; empty for all of it
    PRIMARY KEY (entry, source, quote)
) WITHOUT ROWID;
CREATE INDEX sources_by_source ON sources (source);

CREATE TABLE files (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (entry, path)
) WITHOUT ROWID;
CREATE INDEX files_by_path ON files (path);

CREATE TABLE anchors (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    path TEXT NOT NULL,
    symbol TEXT,
    digest TEXT,  -- of the cited code
    revision TEXT  -- the commit that was checked out, from which renames are followed
);
CREATE INDEX anchors_by_entry ON anchors (entry);

CREATE TABLE entities (
    seq INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- the same for every spelling
    name TEXT NOT NULL
);

-- A relation holds for as long as its fact does.
CREATE TABLE relations (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    subject INTEGER NOT NULL REFERENCES entities,
    predicate TEXT NOT NULL,
    object INTEGER NOT NULL REFERENCES entities,
    PRIMARY KEY (entry, subject, predicate, object)
) WITHOUT ROWID;
CREATE INDEX relations_by_subject ON relations (subject);
CREATE INDEX relations_by_object ON relations (object);

CREATE TABLE core_revisions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of core.md as this revision leaves it
    replaces TEXT,  -- the digest of the file that it is yet to be written over
    text TEXT NOT NULL
);

-- Writes that wait for the user. They are in no core and no index.
CREATE TABLE pending (
    id TEXT PRIMARY KEY,
    time TEXT NOT NULL,
    session TEXT,
    fingerprint TEXT NOT NULL UNIQUE,
    reason TEXT NOT NULL,
    write TEXT NOT NULL  -- JSON
);

-- The ids and import keys of what was forgotten; never text.
CREATE TABLE tombstones (key TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE log (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    action TEXT NOT NULL,
    id TEXT,
    detail TEXT NOT NULL DEFAULT ''  -- counts and ids; never text
);

CREATE TABLE prompts (seq INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, session TEXT, text TEXT NOT NULL);

-- Each file as a session last saw it.
CREATE TABLE reads (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (session, path)
) WITHOUT ROWID;

-- One turn's changes to the work tree, for undo.
CREATE TABLE snapshots (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    worktree TEXT NOT NULL
);
CREATE TABLE snapshot_files (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path TEXT NOT NULL,
    mode INTEGER,
    after TEXT,  -- the digest that the turn left; none if it deleted the file
    before BLOB,  -- none if the turn made the file
    PRIMARY KEY (snapshot, path)
);

-- The index, all of which is derived from the searchable entries.
CREATE TABLE passages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    entry INTEGER NOT NULL REFERENCES entries,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
);
CREATE INDEX passages_by_entry ON passages (entry);

-- One row for each passage, under the passage's seq.
CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = 'porter unicode61 remove_diacritics 2');

-- Chroma's folders. One is never changed: a write makes a new folder, and then names it here.
CREATE TABLE segments (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    size INTEGER NOT NULL
);

CREATE TABLE vectors (
    passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    segment INTEGER REFERENCES segments ON DELETE SET NULL,  -- none until it is in Chroma
    vector BLOB  -- none until it is embedded
);
CREATE INDEX vectors_by_segment ON vectors (segment);
CREATE INDEX vectors_missing ON vectors (passage) WHERE vector IS NULL;

-- The signs of the vectors of a passage's tokens. Apart from `vectors`, so that a scan need not read them.
CREATE TABLE token_vectors (
    passage INTEGER PRIMARY KEY REFERENCES vectors ON DELETE CASCADE,
    bits BLOB NOT NULL
);

CREATE INDEX entries_by_speaker ON entries (speaker) WHERE speaker IS NOT NULL;
"""

SECOND_FORMAT = """
-- Of a fact: the git branch that was checked out when it was saved.
ALTER TABLE entries ADD COLUMN branch TEXT;

-- What the lines that a revision of core added were drawn from. Revisions from the first format have no rows here.
CREATE TABLE core_sources (
    revision INTEGER NOT NULL REFERENCES core_revisions ON DELETE CASCADE,
    source TEXT NOT NULL,
    quote TEXT NOT NULL DEFAULT '',  -- the source's own words; empty for all of it
    PRIMARY KEY (revision, source, quote)
) WITHOUT ROWID;

-- keep: what the turn left may be the only copy of something. Not covered: undo has only the file's name.
ALTER TABLE snapshot_files ADD COLUMN keep INTEGER NOT NULL DEFAULT 0;
ALTER TABLE snapshot_files ADD COLUMN covered INTEGER NOT NULL DEFAULT 1;

-- Where a forget erased a snapshot. It outlives the snapshot's session.
CREATE TABLE forgotten_snapshots (
    seq INTEGER PRIMARY KEY,
    worktree TEXT NOT NULL  -- a digest of its path
);
"""

THIRD_FORMAT = """
-- A message with a thread is no part of the session's own conversation: it is a subagent's, or it was rewound.
ALTER TABLE journal ADD COLUMN thread TEXT;

-- The last entry before a turn's first change, by which a rewind finds the changes that followed a message.
ALTER TABLE snapshots ADD COLUMN after_entry INTEGER;

-- The images that came with a message.
CREATE TABLE images (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    position INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (entry, position)
);

-- The transcripts of other agents that mem's hooks have run in. This table and the next are used in the global store
-- alone, so that a forget finds them from any repository. They describe this machine, and hold nobody's words.
CREATE TABLE host_transcripts (
    seq INTEGER PRIMARY KEY,
    store TEXT NOT NULL,  -- the name of its repository's store
    source TEXT NOT NULL,  -- with ref, its session, as in `sessions`
    ref TEXT NOT NULL,
    path TEXT NOT NULL,  -- empty if the host keeps none
    active REAL NOT NULL,  -- when its session last started, got a prompt or ended a turn, in seconds since 1970
    taken INTEGER NOT NULL DEFAULT 0,  -- its size when it was last imported
    has_prompt INTEGER NOT NULL DEFAULT 0,  -- that import came after the latest prompt
    compactions INTEGER NOT NULL DEFAULT 0,
    compacted_through INTEGER NOT NULL DEFAULT 0,  -- its model no longer sees the session's entries up to this seq
    UNIQUE (store, source, ref, path)
);

-- What a host was given: a reference, never a copy.
CREATE TABLE host_given (
    transcript INTEGER NOT NULL REFERENCES host_transcripts ON DELETE CASCADE,
    agent TEXT NOT NULL,  -- a subagent's id; empty for the main conversation
    memory TEXT NOT NULL,  -- an id, or "core STORE REVISION"
    spans TEXT NOT NULL,  -- of core, in lines
    status TEXT NOT NULL,
    in_view INTEGER NOT NULL DEFAULT 1,
    filed INTEGER NOT NULL DEFAULT 0,  -- it is in `shown` too, beside its turn's prompt
    PRIMARY KEY (transcript, agent, memory)
) WITHOUT ROWID;
CREATE INDEX host_given_by_memory ON host_given (memory);

-- The batches that this store has sent or merged.
CREATE TABLE sync_batches (
    id TEXT PRIMARY KEY,
    size INTEGER,  -- none if it is known only through a whole batch
    is_tip INTEGER NOT NULL,  -- no later batch builds on it
    covered_by TEXT  -- a whole batch that stands in for it
) WITHOUT ROWID;

-- The erasures that are to reach every machine: ids and hashes, never text.
CREATE TABLE sync_erasures (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    is_sent INTEGER NOT NULL DEFAULT 0,
    record TEXT NOT NULL  -- JSON
);

-- The ids of what has changed since the last batch was sent. A store that has never synced keeps none.
CREATE TABLE sync_changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    restored INTEGER NOT NULL DEFAULT 0  -- it was forgotten, and the user has brought it back
);
CREATE TRIGGER sync_only_when_joined BEFORE INSERT ON sync_changes
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'sync joined') BEGIN SELECT RAISE(IGNORE); END;
CREATE TRIGGER sync_new_entry AFTER INSERT ON entries BEGIN INSERT INTO sync_changes (key) VALUES (new.id); END;
CREATE TRIGGER sync_changed_entry AFTER UPDATE OF origin, time, valid_to, replaced_by, searchable ON entries
WHEN NOT new.erased BEGIN INSERT INTO sync_changes (key) VALUES (new.id); END;
CREATE TRIGGER sync_changed_session AFTER UPDATE OF exposed, trimmed_through, slept_through ON sessions
BEGIN INSERT INTO sync_changes (key) VALUES (new.id); END;
CREATE TRIGGER sync_new_pending AFTER INSERT ON pending BEGIN INSERT INTO sync_changes (key) VALUES (new.id); END;
CREATE TRIGGER sync_decided AFTER DELETE ON pending BEGIN INSERT INTO sync_changes (key) VALUES (old.id); END;
CREATE TRIGGER sync_restored AFTER DELETE ON tombstones
BEGIN INSERT INTO sync_changes (key, restored) VALUES (old.key, 1); END;
"""

MIGRATIONS = (FIRST_FORMAT, SECOND_FORMAT, THIRD_FORMAT)
"""In order. One that has been released is never edited."""
