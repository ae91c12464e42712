//! The public paths of version 0.1, which must go on compiling. Nothing here runs.

#![expect(dead_code, unused_imports, reason = "it only has to compile")]

use drillbook_core::checklist::{Checklist, ChecklistReport, Refusal};
use drillbook_core::drill::{StopWhen, Target};
use drillbook_engine::run::view::ListCalls;
use drillbook_engine::{Engine, Result};

fn a_checklist_is_read(checklist: &Checklist) -> (&ChecklistReport, &Vec<Refusal>) {
    (&checklist.report, &checklist.objections)
}

fn forbidden_tools_are_set_and_read(forbidden: Vec<Target>) -> Vec<Target> {
    let stop_when = StopWhen {
        forbidden,
        ..StopWhen::default()
    };
    stop_when.forbidden
}

async fn rows_come_as_a_page(
    engine: &Engine,
    input: ListCalls,
) -> Result<drillbook_store::CallPage> {
    drillbook_engine::timeline::list_call_rows(engine, input).await
}

mod core_cadence {
    use drillbook_core::cadence::{Cadence, Rule, in_zone};
}

mod core_checklist {
    use drillbook_core::checklist::{
        AbortTest, Checklist, ChecklistReport, FRESH_FOR, Observer, Refusal, StagingEvidence,
        Standing, Step, Unlock,
    };
}

mod core_clock {
    use drillbook_core::clock::{Clock, SystemClock, Timestamp};
}

mod core_connect {
    use drillbook_core::connect::{
        AgentMap, Connection, Imported, Link, MappedDependency, MappedTool, McpConfig, Proposal,
        Risk, Secrets, StandIn, links_in_source, propose, safe_name,
    };
}

mod core_digest {
    use drillbook_core::digest::{digest, keyed_digest};
}

mod core_drill {
    use drillbook_core::drill::{
        After, Agent, AnswerCheck, ArgumentPath, ArgumentValues, ArgumentsCheck, Argv, AvoidsCheck,
        BudgetCheck, CallCount, Calls, Dependency, Drill, Environment, Exit, Expectation, Fault,
        FinishedCheck, Flaw, GroundedCheck, HttpRoute, Hypothesis, KnownTools, MCP_CONFIG,
        ModelJudgeCheck, Moment, ObserverCheck, OrderCheck, Patterns, Probe, ProbeCheck, Protocol,
        ReplyPart, RetriesCheck, RetryAfterCheck, Scalar, Service, SideEffectsCheck, Span,
        StopWhen, Surroundings, Target, TaskRequest, Tier, VERSION, Variables, excerpt, field_path,
        is_plumbing, pattern, plain, same_value, schema,
    };
}

mod core_drill_edit {
    use drillbook_core::drill::edit::{to_yaml, with_hypothesis, written_hypothesis};
}

mod core_drill_placeholder {
    use drillbook_core::drill::placeholder::{Placeholder, fill_all, fill_text};
}

mod core_entry {
    use drillbook_core::entry::{Entry, Event, is_withheld};
}

mod core_facts {
    use drillbook_core::facts::{Facts, Failure, Plan, Plans, Run, Setup, SurpriseKey, Tally};
}

mod core_finding {
    use drillbook_core::finding::{
        ChangeApproval, Finding, FindingEvent, FindingSource, FindingState, FindingStep,
        FindingStepKind, Findings, Fix, FixProgress, MOST_TRIALS, Severity, Sighting, Subject,
        UnapprovedRun,
    };
}

mod core_game_day {
    use drillbook_core::game_day::{
        AgendaItem, CheckIn, DayStage, DebriefPrompt, GameDay, GameDayEvent, GameDayPlan,
        ItemProgress, Presence, PromptAnswer, RoomCall, Watcher,
    };
}

mod core_grounding {
    use drillbook_core::grounding::Sources;
}

mod core_incident {
    use drillbook_core::incident::{
        Incident, IncidentFigures, IncidentReport, Incidents, Rehearsal,
    };
}

mod core_judge {
    use drillbook_core::judge::{
        BaselineResult, CheckResult, ComparedCall, ComparedRow, Comparison, Effect,
        JUDGE_INSTRUCTIONS, Judge, Judgement, Opinion, Outcome, PassRate, RULES, Surprise,
        SurpriseKind, ToolCatalog, Transcript, TrialResult, Verdict, WriteBasis, compare,
        name_words, route_pattern,
    };
}

mod core_limits {
    use drillbook_core::limits::{
        ACCEPTED_DAYS, BATCH_BYTES, BODY_BYTES, FAULT_COMMAND_TIME, FILE_BYTES, FOLDER_DEPTH,
        FOLDER_ENTRIES, GAME_DAY_ITEMS, MESSAGE_BYTES, NOTE_BYTES, OBSERVER_CONNECTIONS,
        OBSERVER_READS, OBSERVER_REQUEST_BYTES, OBSERVER_WRITES, OUTPUT_BYTES, OVERSIZED_BYTES,
        PATH_BRACKETS, PATTERN_BYTES, SOURCE_BYTES, TRIALS, YAML_DEPTH, YAML_TEXT_BYTES,
        YAML_VALUES,
    };
}

mod core_production {
    use drillbook_core::production::{
        APPROVAL_LASTS, ProductionCondition, ProductionNeed, Request,
    };
}

mod core_program {
    use drillbook_core::program::{
        AgeBand, Attention, AttentionKind, CadenceState, CoverageCell, CoverageRow, CoverageState,
        DaySurprises, DrillOnFile, DrillStanding, DrillWeek, FaultFamily, Figures, GroupFigures,
        NextGameDay, Program, ProgramEvent, ProgramScope, ProposedItem, Schedule, Sources, WEEKS,
        first_week,
    };
}

mod core_redact {
    use drillbook_core::redact::{REDACTED, Redact, Redactor, inherited_variables};
}

mod core_run {
    use drillbook_core::run::{
        BASELINE, Call, CallRole, Did, Ending, Evidence, EvidenceSource, Got, ModelExchange, Note,
        Opened, OutputStream, PassEnded, Purpose, RunEvent, RunSummary, Sealed, StopCause,
        StopSource, Stopped, ToolInfo, ToolRequest, ToolResult,
    };
}

mod core_run_summary {
    use drillbook_core::run::summary::RunSummary;
}

mod core_staging {
    use drillbook_core::staging::{
        Boundary, Destination, Endpoint, HostPattern, LiveCredentials, Use, destinations, review,
        says_staging,
    };
}

mod core_suggest {
    use drillbook_core::suggest::did_you_mean;
}

mod core_text {
    use drillbook_core::text::decode;
}

mod core_words {
    use drillbook_core::words::{count, joined, list, same_name, times};
}

mod core_yaml {
    use drillbook_core::yaml::Problem;
}

mod engine {
    use drillbook_engine::{
        CallQuery, Engine, Error, ErrorCode, Result, RunFilter, hidden_main, random_id,
    };
}

mod engine_abort {
    use drillbook_engine::abort::{
        Aborted, HOW_TO_SETTLE, abort_all, await_records, forget_undos, insist_confirmed,
        owed_undos,
    };
}

mod engine_checklist {
    use drillbook_engine::checklist::{
        AbortPhase, BeginChecklist, ChecklistInput, ChecklistView, SetFacilitator, SetHypothesis,
        SetObservers, TestAbort, UnlockInput, begin_checklist, check_staging, get_checklist,
        set_facilitator, set_hypothesis, set_observers, test_abort, unlock, walk_through,
    };
}

mod engine_comparison {
    use drillbook_engine::comparison::{CompareTrial, TrialComparison, compare_trial};
}

mod engine_connect_describe {
    use drillbook_engine::connect::describe::{
        ConnectAgent, ConnectedAgent, GuessLinks, GuessedLinks, ImportMcpConfig, ImportedConfig,
        connect_agent, guess_links, hosts_to_confirm, import_mcp_config,
    };
}

mod engine_connect_prediction {
    use drillbook_engine::connect::prediction::{
        ExpectNextTime, OpenedPrediction, ReviewPrediction, ReviewedExpectation, SavePrediction,
        expect_next_time, open_prediction, review_prediction, save_prediction,
    };
}

mod engine_connect_propose {
    use drillbook_engine::connect::propose::{
        CreateDrill, CreatedDrill, Proposals, ProposedDrill, create_drill, propose_drills,
    };
}

mod engine_doctor {
    use drillbook_engine::doctor::{Diagnosis, Health, examine};
}

mod engine_drills {
    use drillbook_engine::drills::{
        DrillFile, DrillList, DrillView, ListedDrill, PathInput, check_drill, drills_in,
        list_drills, open_folder,
    };
}

mod engine_evidence_observers {
    use drillbook_engine::evidence::observers::{AnswerQuestion, answer_question};
}

mod engine_files {
    use drillbook_engine::files::write_report;
}

mod engine_findings {
    use drillbook_engine::findings::{
        AcceptRisk, AnswerRedrill, ApproveChange, FindingFilter, FindingInput, FindingList,
        FindingName, FindingOrder, FindingRemark, FindingView, RaiseFinding, RecordFix,
        RedrillOutlook, RedrillPlan, RunFinding, RunFindingsInput, TriageFinding, accept_risk,
        answer_redrill, approve_change, comment_on_finding, count_findings, get_finding,
        list_findings, raise_finding, record_fix, redrill_plan, reopen_finding, retire_finding,
        run_findings, triage_finding,
    };
}

mod engine_folds {
    use drillbook_engine::folds::Folded;
}

mod engine_game_day {
    use drillbook_engine::game_day::{DayInput, load};
}

mod engine_game_day_debrief {
    use drillbook_engine::game_day::debrief::{
        ItemDebrief, ItemInput, JudgedCall, PromptView, get_item_debrief,
    };
}

mod engine_game_day_plan {
    use drillbook_engine::game_day::plan::{
        PlanGameDay, PreflightItem, checklist_of, get_game_day_brief, plan_game_day,
        preflight_game_day,
    };
}

mod engine_game_day_steps {
    use drillbook_engine::game_day::steps::{DayStep, LeadGameDay, lead_game_day};
}

mod engine_game_day_view {
    use drillbook_engine::game_day::view::{
        GameDayView, ListedDay, ObserverStatus, get_game_day, list_game_days,
    };
}

mod engine_hold {
    use drillbook_engine::hold::{
        Hold, PlaceHold, current, place, place_hold, release, release_hold,
    };
}

mod engine_home {
    use drillbook_engine::home::{Log, locate, start_log};
}

mod engine_incidents {
    use drillbook_engine::incidents::{
        DraftIncidentDrill, IncidentDraft, IncidentList, LogIncident, LoggedIncident,
        WithdrawIncident, draft_incident_drill, list_incidents, log_incident, withdraw_incident,
    };
}

mod engine_notify {
    use drillbook_engine::notify::{
        Delivery, Reminder, post_overdue, take_reminders, test_webhook,
    };
}

mod engine_observers {
    use drillbook_engine::observers::{
        Interface, ObserverLink, ObserverServer, ServeObservers, SetObserverLink, list_interfaces,
        serve_observers, set_observer_link, stop_serving_observers, until_closed,
    };
}

mod engine_practice {
    use drillbook_engine::practice::{
        PracticeState, apply_practice_fix, practice_state, reset_practice,
    };
}

mod engine_production {
    use drillbook_engine::production::{
        ApproveProduction, Readiness, ReadinessInput, approve_production, production_readiness,
    };
}

mod engine_program {
    use drillbook_engine::program::{
        ArchiveDrill, ExportCalendar, ExportProgram, ProgramExport, RunSearch, Status, StatusInput,
        archive_drill, calendar_text, export_calendar, export_program, get_program, get_status,
        propose_agenda, render, search_runs, write_junit, write_junit_failure,
    };
}

mod engine_run {
    use drillbook_engine::run::Started;
}

mod engine_run_control {
    use drillbook_engine::run::control::{
        AddNote, RunBaseline, SwitchFault, add_note, run_baseline, start_baseline, stop,
        switch_fault,
    };
}

mod engine_run_view {
    use drillbook_engine::run::view::{
        GetOutput, ListCalls, LiveRun, PassUsage, Pulse, RunInput, RunView, get_output, get_run,
        list_calls, list_runs, pulse,
    };
}

mod engine_settings {
    use drillbook_engine::settings::{SettingsChange, SettingsView, change_settings, get_settings};
}

mod engine_share {
    use drillbook_engine::share::{
        ExportDone, ExportFormat, ExportRequest, FileChange, FilePreview, FileRequest,
        ImportRequest, Merged, Part, Post, PostRequest, PostTarget, PruneRequest, PublishRequest,
        Recomputed, Sharing, SiteFile, SitePlan, SyncAttempt, SyncRequest, SyncSetting,
        TrustRequest, Verification, backup_record, distrust_key, draft_post, export_record,
        get_sharing, import_record, list_keys, preview_file, preview_site, prune_record,
        publish_site, restore_into, restore_record, send_post, set_post_target, set_sync,
        sync_if_due, sync_record, trust_key, verify_path, verify_record,
    };
}

mod engine_staging {
    use drillbook_engine::staging::{Reach, Resolver, Unreached, check};
}

mod engine_timeline {
    use drillbook_engine::timeline::{
        CallBuckets, ChecksAt, ForwardedCalls, ListCallBuckets, PassInput, get_check_history,
        get_pass_length, list_call_buckets, list_call_rows, list_forwarded,
    };
}

mod engine_welcome {
    use drillbook_engine::welcome::{FirstScreen, begin_guided_practice, first_screen};
}

mod guard {
    use drillbook_guard::{
        Abandoned, Aborted, Armed, Child, Exit, Guard, GuardConfig, Hold, Host, LiveRun, Requester,
        Spawn, SpawnError, StartError, StopCommand, StopReport, StopRequest, Tree, UserCommand,
        abandoned_runs, abort_all, hidden_main, hold, known_runs, live_runs, place_hold,
        release_hold,
    };
}

mod practice {
    use drillbook_practice::{DRILLS, PRACTICE_DRILL, hidden_main};
}

mod proxy {
    use drillbook_proxy::{
        BoxFuture, Control, Gate, GateError, Launcher, Mode, Process, Proxy, ProxyConfig, Route,
        SetupError, hidden_main,
    };
}

mod report_calendar {
    use drillbook_report::calendar::calendar;
}

mod report_csv {
    use drillbook_report::csv::{coverage, drills, figures, findings, game_days, incidents};
}

mod report_document {
    use drillbook_report::document::{Bar, Block, Document, Lanes, Link, Step, Text, Tone};
}

mod report_document_html {
    use drillbook_report::document::html::{STYLE, escape, in_site, standalone};
}

mod report_document_markdown {
    use drillbook_report::document::markdown::{body, render};
}

mod report_junit {
    use drillbook_report::junit::{not_run, run};
}

mod report_program {
    use drillbook_report::program::page;
}

mod report_site {
    use drillbook_report::site::Site;
}

mod report_story {
    use drillbook_report::story::{
        RunStory, date, duration, finding, findings_table, game_day, moment, reason_of, run,
        run_in_brief, runs_table, shown, state_of, title_of, verdict_of,
    };
}

mod store {
    use drillbook_store::{
        CallBucket, CallPage, CallQuery, Error, Exported, Hashing, Imported, KnownKey, MANIFEST,
        Manifest, Merged, OutputChunk, Part, Parts, Pruned, Recomputed, Restored, Result,
        RunFilter, RunWriter, Scope, ServerAddress, Store, Synced, Verification, VerifiedRun,
        hash_file, verify,
    };
}
