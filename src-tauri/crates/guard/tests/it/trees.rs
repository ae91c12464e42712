use drillbook_guard::{Exit, Hold, Requester, SpawnError, abort_all, closing_runs, live_runs};
use tokio::io::AsyncWriteExt;

use super::*;

// Each gives up after a minute, so that a failing test leaves nothing for long.
const STUBBORN: &str = "trap '' TERM HUP INT
    for i in $(seq 20); do sleep 60 & (setsid env -i sleep 60 &); done; echo ready; wait";
const KEEPS_FORKING: &str = "$| = 1; $SIG{CHLD} = 'IGNORE'; print qq(ready\\n);
    while (time < $^T + 60) { fork or do { POSIX::setsid(); sleep 60; exit }; select undef, undef, undef, 0.002 }";
const NEVER_STAYS_STILL: &str = "$| = 1;
    while (time < $^T + 60) { fork and POSIX::_exit(0); POSIX::setsid(); print qq(ready\\n) if ++$n == 50 }";

#[tokio::test]
async fn a_child_gets_its_input_folder_and_variables_and_gives_its_exit() {
    for run in Run::both_ways() {
        let mut order = run.order(&["sh", "-c", "cat; echo \" $GREETING\"; pwd; exit 7"]);
        order.env.insert("GREETING".into(), "there".into());
        let mut child = run.guard.spawn(order).await.unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(b"hello")
            .await
            .unwrap();
        let folder = run.home.path().canonicalize().unwrap();
        assert_eq!(
            output(&mut child).await,
            format!("hello there\n{}\n", folder.display())
        );
        assert_eq!(child.wait().await, Exit::Code(7));
        assert!(!child.tree.is_alive() && child.tree.kill_tree().await);

        let child = run
            .guard
            .spawn(run.order(&["sh", "-c", "kill -TERM 0"]))
            .await
            .unwrap();
        assert_eq!(child.wait().await, Exit::Signal(15));
        assert!(
            run.guard.still_on().await,
            "a signal to the agent's group reached the guard"
        );
    }
}

#[tokio::test]
async fn a_command_that_cannot_start_is_named_with_its_cause() {
    for run in Run::both_ways() {
        std::fs::write(run.home.path().join("plain"), "").unwrap();
        let missing = run.guard.spawn(run.order(&["no-such-program"])).await.err();
        assert_eq!(
            missing,
            Some(SpawnError::NotFound("no-such-program".into()))
        );
        let plain = run
            .guard
            .spawn(run.order(&["./plain"]))
            .await
            .err()
            .unwrap();
        assert!(plain.to_string().contains("chmod +x"), "{plain}");
        run.ready(&["echo", "ready"]).await;
    }
}

#[tokio::test]
async fn the_stop_ends_trees_that_resist_it() {
    let perl = |script| ["perl", "-MPOSIX", "-e", script].to_vec();
    for argv in [
        vec!["sh", "-c", STUBBORN],
        perl(KEEPS_FORKING),
        perl(NEVER_STAYS_STILL),
    ] {
        for run in Run::both_ways() {
            let mut child = run.ready(&argv).await;
            let report = run.guard.stop().await;
            assert!(report.confirmed, "{argv:?}: {report:?}");
            output(&mut child).await;
            assert_eq!(run.guard.stop().await, report);
            let late = run.guard.spawn(run.order(&["true"])).await;
            assert_eq!(late.err(), Some(SpawnError::Stopped));
        }
    }
}

#[tokio::test]
async fn killing_one_tree_spares_the_others_and_strangers() {
    let mut stranger = std::process::Command::new("sleep")
        .arg("60")
        .spawn()
        .unwrap();
    for run in Run::both_ways() {
        let mut first = run.ready(&["sh", "-c", STUBBORN]).await;
        let mut second = run.ready(&["sh", "-c", "echo ready; cat"]).await;
        assert!(first.tree.kill_tree().await);
        output(&mut first).await;
        assert_eq!(first.wait().await, Exit::Stopped);
        second
            .stdin
            .take()
            .unwrap()
            .write_all(b"alive")
            .await
            .unwrap();
        assert_eq!(output(&mut second).await, "alive");
        assert!(run.guard.stop().await.confirmed);
    }
    assert_eq!(stranger.try_wait().unwrap(), None);
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}

#[tokio::test]
async fn a_frozen_tree_does_nothing_until_it_is_thawed() {
    for run in Run::both_ways() {
        let mut child = run
            .ready(&["sh", "-c", "echo ready; read line; echo woke"])
            .await;
        child.tree.freeze().await;
        child.stdin.take().unwrap().write_all(b"\n").await.unwrap();
        // Longer than the guard lets one of its own processes stay frozen.
        assert!(
            tokio::time::timeout(Duration::from_secs(1), child.wait())
                .await
                .is_err()
        );
        child.tree.thaw().await;
        assert_eq!(output(&mut child).await, "woke\n");
        assert!(run.guard.still_on().await);
    }
}

#[tokio::test]
async fn an_abort_lifts_faults_and_ends_trees_while_the_runtime_is_blocked() {
    let run = Run::start(true);
    let mut child = run.ready(&["sh", "-c", STUBBORN]).await;
    let (lifted, was_lifted) = std::sync::mpsc::channel();
    run.guard.when_stopping(move || lifted.send(()).unwrap());
    assert_eq!(live_runs(run.home.path())[0].run, "run-1");

    // This blocks the runtime's only thread.
    let aborted = abort_all(run.home.path(), "A test").unwrap();
    assert!(
        aborted.len() == 1 && aborted[0].report.confirmed,
        "{aborted:?}"
    );
    // It is over for the next abort, and the next reader of the record knows to wait for it.
    assert_eq!(closing_runs(run.home.path()), 1);
    assert_eq!(abort_all(run.home.path(), "A test").unwrap(), []);
    assert!(was_lifted.try_recv().is_ok());
    output(&mut child).await;
    assert_eq!(run.guard.stop_requested().await.source, Requester::Command);

    drop(run.guard);
    assert_eq!(live_runs(run.home.path()), []);
    assert_eq!(closing_runs(run.home.path()), 0);
    assert_eq!(abort_all(run.home.path(), "A test").unwrap(), []);
}

#[tokio::test]
async fn dropping_the_guard_ends_its_trees() {
    let run = Run::start(false);
    let mut child = run.ready(&["sh", "-c", STUBBORN]).await;
    drop(run.guard);
    output(&mut child).await;
}

#[test]
fn a_hold_refuses_runs_until_it_is_released_even_if_its_file_is_damaged() {
    let home = TempDir::new().unwrap();
    let hold = Hold {
        reason: Some("an incident".into()),
        ..Hold::default()
    };
    drillbook_guard::place_hold(home.path(), &hold).unwrap();
    assert!(
        start_in(&home, true)
            .err()
            .unwrap()
            .to_string()
            .contains("an incident")
    );
    std::fs::write(home.path().join("hold.json"), "").unwrap();
    assert!(matches!(start_in(&home, true), Err(StartError::Held(_))));
    drillbook_guard::release_hold(home.path()).unwrap();
    assert!(start_in(&home, true).is_ok());
}

#[tokio::test]
async fn without_recent_word_from_the_guard_the_run_is_not_taken_to_be_on() {
    let run = Run::start(false);
    // The tree's parent is its keeper, whose parent is the guard.
    let freeze = "read _ _ _ guard _ </proc/$PPID/stat; echo ready; read _; kill -STOP $guard";
    let mut child = run.ready(&["sh", "-c", freeze]).await;
    drop(child.stdin.take());
    output(&mut child).await;
    // Past the lease, but before the guard is given up on.
    tokio::time::sleep(Duration::from_millis(520)).await;
    assert!(!run.guard.still_on().await);
    assert_eq!(
        run.guard.stop_requested().await.source,
        Requester::GuardLost
    );
    // The frozen guard is ended as part of the stop, which this process must not cut short.
    assert!(run.guard.stop().await.confirmed);
}
