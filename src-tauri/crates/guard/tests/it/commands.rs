use drillbook_guard::{StopCommand, UserCommand, abandoned_runs};

use super::*;

fn shell(run: &Run, script: &str) -> UserCommand {
    let (argv, cwd) = (words(&["sh", "-c", script]), run.home.path().into());
    UserCommand {
        argv,
        cwd,
        deadline: DEADLINE,
        ..UserCommand::default()
    }
}

fn undo(step: UserCommand) -> StopCommand {
    StopCommand {
        otherwise: "the fault may be in place".into(),
        steps: vec![step],
        undo: true,
    }
}

#[tokio::test]
async fn undos_run_once_and_the_latest_first() {
    let run = Run::start(true);
    let [_, second, _] = ["a", "b", "c"].map(|name| {
        run.guard
            .on_stop(undo(shell(&run, &format!("echo {name} >>log"))))
    });
    second.unwrap().disarm();
    assert!(run.guard.stop().await.confirmed && run.guard.stop().await.confirmed);
    assert_eq!(
        std::fs::read_to_string(run.home.path().join("log")).unwrap(),
        "c\na\n"
    );
    assert!(run.guard.on_stop(undo(shell(&run, "true"))).is_err());
}

#[tokio::test]
async fn an_undo_that_fails_or_hangs_is_named_and_stays_owed() {
    let run = Run::start(true);
    let hangs = UserCommand {
        deadline: Duration::from_secs(1),
        ..shell(&run, "test -e ok || sleep 60")
    };
    run.guard.on_stop(undo(hangs)).unwrap();
    run.guard
        .on_stop(undo(shell(
            &run,
            "test -e ok || { echo no cluster >&2; exit 3; }",
        )))
        .unwrap();
    let report = run.guard.stop().await;
    assert!(!report.confirmed);
    assert!(
        report.left[0].starts_with("the fault may be in place: `sh` failed"),
        "{report:?}"
    );
    assert!(
        report.left[1].contains("did not finish within 1s"),
        "{report:?}"
    );

    drop(run.guard);
    std::fs::write(run.home.path().join("ok"), "").unwrap();
    let owed = async {
        loop {
            match abandoned_runs(run.home.path()).pop() {
                Some(owed) => break owed,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    let owed = tokio::time::timeout(DEADLINE, owed).await.unwrap();
    assert_eq!(owed.owed().len(), 2);
    assert!(owed.clean_up().is_empty() && owed.owed().is_empty());
}
