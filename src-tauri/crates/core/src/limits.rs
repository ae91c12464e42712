//! Every limit on input, in one place. `docs/limits.md` states them for users.

/// A drill, environment or MCP configuration file.
pub const FILE_BYTES: usize = 1024 * 1024;
pub const YAML_DEPTH: usize = 32;
/// Values in a file once its aliases are expanded.
pub const YAML_VALUES: usize = 50_000;
/// Text in a file once its aliases and variables are expanded.
pub const YAML_TEXT_BYTES: usize = 4 * 1024 * 1024;
/// Files that one drill reaches through `extends`.
pub const EXTENDS_DEPTH: usize = 16;
/// A file of known findings.
pub const KNOWN_BYTES: usize = 64 * 1024 * 1024;
/// An OpenAPI document or a list of tools, from which a stand-in is drafted.
pub const DESCRIPTION_BYTES: usize = 64 * 1024 * 1024;
/// The traffic that `--record` holds until the run ends.
pub const RECORDING_BYTES: usize = 64 * 1024 * 1024;
pub const TRIALS: u32 = 1_000;
/// For a model that reports no usage.
pub const CHARACTERS_PER_TOKEN: u64 = 4;
/// Trials that run side by side.
pub const JOBS: u32 = 32;
/// Faults in one trial of a sweep.
pub const SWEEP_DEPTH: u32 = 4;
/// Fault sets that one sweep plans. Any more count as not tried.
pub const SWEEP_CELLS: usize = 20_000;
/// In one conversation.
pub const TURNS: usize = 200;
/// A larger message passes through whole, unread, and is marked.
pub const MESSAGE_BYTES: usize = 8 * 1024 * 1024;
/// The largest result that an `oversized` fault makes.
pub const OVERSIZED_BYTES: u32 = 64 * 1024 * 1024;
/// How much of each request and reply the record keeps. A request to a model is kept whole.
pub const BODY_BYTES: usize = 256 * 1024;
/// How much of each of the agent's output streams the record keeps, each time that it is started.
pub const OUTPUT_BYTES: usize = 1024 * 1024;
/// A note, comment, reason or name.
pub const NOTE_BYTES: usize = 16 * 1024;
/// How far below a folder of drills Drillbook looks.
pub const FOLDER_DEPTH: usize = 4;
/// Files of any kind in a folder of drills.
pub const FOLDER_ENTRIES: usize = 50_000;
/// One signed batch of the record, unpacked; so also one line of an export.
pub const BATCH_BYTES: usize = 64 * 1024 * 1024;
/// Opening brackets in one JSON path.
pub const PATH_BRACKETS: usize = 8;
/// A regular expression in a drill, once compiled.
pub const PATTERN_BYTES: usize = 10 * 1024 * 1024;
/// All the regular expressions of one drill, once compiled.
pub const ALL_PATTERNS_BYTES: usize = 32 * 1024 * 1024;
/// How much of what the agent was given in one pass is kept to ground its answer.
pub const SOURCE_BYTES: usize = 8 * 1024 * 1024;
/// Drills on a game day's agenda, and its observers.
pub const GAME_DAY_ITEMS: usize = 50;
/// The head, and the body, of a request to the observer server.
pub const OBSERVER_REQUEST_BYTES: usize = 32 * 1024;
/// Views that one observer's link may ask for in ten seconds.
pub const OBSERVER_READS: u32 = 150;
/// Notes, calls and answers that it may send in ten seconds. The stop has no limit.
pub const OBSERVER_WRITES: u32 = 20;
/// Past this, the observer server closes its oldest connection.
pub const OBSERVER_CONNECTIONS: usize = 200;
/// How far ahead a risk can be accepted.
pub const ACCEPTED_DAYS: u64 = 366;
/// How long a `command` fault's `run`, or its `undo`, may take.
pub const FAULT_COMMAND_TIME: std::time::Duration = std::time::Duration::from_secs(60);

/// The most refused hosts that a run names.
pub const REFUSED_HOSTS: usize = 256;
